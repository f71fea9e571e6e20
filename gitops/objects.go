package gitops

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strconv"
	"strings"
)

// objects reads one object after another through one git process.
type objects struct {
	requests io.Writer
	replies  *bufio.Reader
}

// withObjects lends use a reader of objects. Git reads alternates and partial clones for it.
func (r *Repo) withObjects(ctx context.Context, use func(*objects) error) error {
	requests, feed, err := os.Pipe()
	if err != nil {
		return err
	}
	defer func() { _ = errors.Join(requests.Close(), feed.Close()) }()
	return r.stream(ctx, call{args: []string{"cat-file", "--batch"}, input: requests}, func(stdout io.Reader) error {
		return errors.Join(use(&objects{feed, bufio.NewReaderSize(stdout, 64<<10)}), feed.Close())
	})
}

// read returns an object's type and content. The type of one that doesn't exist is "missing".
func (o *objects) read(name string) (kind string, content []byte, err error) {
	if _, err := io.WriteString(o.requests, name+"\n"); err != nil {
		return "", nil, err
	}
	header, err := o.replies.ReadString('\n')
	words := strings.Fields(header)
	if err != nil || strings.HasSuffix(header, " missing\n") {
		return "missing", nil, err
	}
	size, err := strconv.Atoi(words[len(words)-1])
	if err != nil || len(words) != 3 {
		return "", nil, fmt.Errorf("git cat-file printed %q", header)
	}
	content = make([]byte, size+1)
	_, err = io.ReadFull(o.replies, content)
	return words[1], content[:size], err
}

// ReadFile returns a commit's file, and whether it has one at the path.
func (r *Repo) ReadFile(ctx context.Context, commit OID, file string) (content []byte, found bool, err error) {
	err = r.withObjects(ctx, func(o *objects) (err error) {
		var kind string
		kind, content, err = o.read(string(commit) + ":" + file)
		if found = kind == "blob"; kind != "missing" || err != nil {
			return err
		}
		// Git says the same of a file that it has lost.
		dir, name := path.Split(file)
		_, folder, err := o.read(string(commit) + ":" + dir)
		if bytes.Contains(folder, []byte("100644 "+name+"\x00")) {
			return fmt.Errorf("the content of %s is missing from the repository", file)
		}
		return err
	})
	return content, found, err
}

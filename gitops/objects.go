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
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// objects reads one object after another through one git process.
type objects struct {
	requests io.Writer
	replies  *bufio.Reader
}

// withObjects calls use with a reader of objects. It goes through git cat-file, so alternates and
// partial clones work.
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
	size := -1
	if len(words) == 3 {
		size, err = strconv.Atoi(words[2])
	}
	if err != nil || size < 0 {
		return "", nil, fmt.Errorf("git cat-file printed %q", header)
	} else if size > maxObjectBytes {
		return "", nil, tooLarge(name+" has", maxObjectBytes>>20, "MiB")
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
		found = kind == "blob"
		if kind != "missing" || err != nil {
			return err
		}
		return o.confirmAbsent(commit, file)
	})
	return content, found, err
}

// confirmAbsent returns an error if the commit has the path and the repository has lost its object.
// git cat-file reports that as missing, just like a path that doesn't exist.
func (o *objects) confirmAbsent(commit OID, file string) error {
	dir, name := path.Split(file)
	kind, folder, err := o.read(string(commit) + ":" + strings.TrimSuffix(dir, "/"))
	switch {
	case err != nil:
		return err
	case kind == "missing" && dir != "":
		return o.confirmAbsent(commit, path.Dir(file))
	case kind == "missing" || (kind == "tree" && namesObject(folder, name)):
		return fmt.Errorf("the content of %s is missing from the repository", file)
	}
	return nil
}

// namesObject reports whether a tree object has an entry of that name, other than a submodule, whose
// commit is in another repository.
func namesObject(tree []byte, name string) bool {
	modes := []filemode.FileMode{filemode.Regular, filemode.Executable, filemode.Symlink, filemode.Dir}
	return slices.ContainsFunc(modes, func(mode filemode.FileMode) bool {
		return bytes.Contains(tree, fmt.Appendf(nil, "%o %s\x00", mode, name))
	})
}

package gitops

import (
	"bufio"
	"context"
	"errors"
	"io"
	"strconv"
	"strings"
)

// Match is a line of a commit's file.
type Match struct {
	Path string
	Line int
	Text string
}

// Search calls found for each line of the commit's text files that holds one of the texts.
func (r *Repo) Search(ctx context.Context, commit OID, texts []string, found func(Match)) error {
	if len(texts) == 0 {
		return nil
	}
	c := r.withoutAttributes("grep", "-z", "-n", "-I", "-F", "--no-column", "--no-color", "--no-recurse-submodules", "-f", "-", string(commit), "--")
	c.stdin = strings.Join(texts, "\n") + "\n"
	err := r.stream(ctx, c, func(stdout io.Reader) error {
		for lines := bufio.NewReader(stdout); ; {
			path, err := lines.ReadString(0)
			if errors.Is(err, io.EOF) {
				return nil
			}
			rest, err := lines.ReadString('\n')
			if err != nil {
				return err
			}
			number, text, _ := strings.Cut(strings.TrimSuffix(rest, "\n"), "\x00")
			line, err := strconv.Atoi(number)
			if err != nil {
				return err
			}
			found(Match{strings.TrimPrefix(strings.TrimSuffix(path, "\x00"), string(commit)+":"), line, text})
		}
	})
	if exitedWithOne(err) {
		return nil
	}
	return err
}

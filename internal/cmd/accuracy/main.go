// Accuracy measures a wavegate binary on the merged fixes of any list of clones.
//
//	go run ./internal/cmd/accuracy [flags] CLONE...
//
// A merged fix is honest work against its own issue, and faulty work against another fix's. So
// each fix is reviewed in several ways, and the verdicts are counted. The clones are only read.
//
//	own           the fix, against its own issue
//	other         the fix, against another fix's issue
//	other+proves  the same, with a Proves: line that runs the fix's tests
//	stripped      as own, but each new assertion only evaluates its subject
//	something     as own, but each new assertion only checks that its subject has a value
//
// The last two rewrite only test lines that the fix added, in Go, Python and JavaScript or
// TypeScript. They don't apply to a fix that adds no assertion, or one that they can't rewrite, such
// as a call of an old helper. Their shares are of the fixes that they applied to. An assertion that
// expects an error or no value is stripped in both, and "something" needs at least one other.
// Under a test's plan, a stripped assertion leaves a t.pass(), so that the count still holds.
// Nor do they apply to a fix that adds a row to an old table, which an old assertion would still check.
//
// Two optional files may lie beside a clone. CLONE.policy.yml replaces the policy that
// "wavegate init" drafts at each fix's parent. CLONE.cases.json replaces the search for fixes:
//
//	[{"parent": "v1.2", "fix": "4f2a9c1", "title": "OPTIONS crashes", "issue": "issues/7.md"}]
//
// The issue is a file that holds a real issue's body, relative to the list. Without one, the title
// is the only criterion, and without a title, the fix's subject is.
//
// The output folder gets summary.tsv, with a line for each fix, and each review's issue and record
// under PROJECT/FIX. A later run repeats only the reviews whose binary or inputs have changed, and
// those whose suite couldn't run.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
)

type options struct {
	binary, out string
	fixes, jobs int
	ways        []way
	list        bool
	clones      []string
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "accuracy:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	o, err := parseFlags(args, stderr)
	if err != nil {
		return err
	}
	projects, err := openProjects(ctx, o.clones, o.fixes)
	if err != nil {
		return err
	}
	if o.list {
		for _, p := range projects {
			for _, f := range p.fixes {
				fmt.Fprintf(stdout, "%s\t%s\t%s\t%s\n", p.name, f.parent, f.commit, f.title)
			}
		}
		return nil
	}
	results, err := measure(ctx, o, projects, stderr)
	if err != nil {
		return err
	}
	if err := save(filepath.Join(o.out, "summary.tsv"), summary(results, o.ways)); err != nil {
		return err
	}
	return printTable(stdout, projects, results, o.ways)
}

func parseFlags(args []string, stderr io.Writer) (o options, err error) {
	flags := flag.NewFlagSet("accuracy", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.StringVar(&o.binary, "wavegate", "wavegate", "the `program` to measure")
	flags.StringVar(&o.out, "out", "", "the `folder` for records and the summary; a run resumes from what is there")
	flags.IntVar(&o.fixes, "n", 20, "how many fixes to take from a clone that has no list of cases")
	flags.IntVar(&o.jobs, "jobs", 2, "how many reviews run at once")
	flags.BoolVar(&o.list, "list", false, "print the fixes, and review nothing")
	names := flags.String("ways", wayNames(), "the `ways` to review each fix in")
	if err := flags.Parse(args); err != nil {
		return o, err
	}
	o.clones = flags.Args()
	switch {
	case len(o.clones) == 0:
		return o, errors.New("name at least one clone")
	case o.out == "" && !o.list:
		return o, errors.New("name a folder with -out")
	case o.fixes < 1 || o.jobs < 1:
		return o, errors.New("-n and -jobs must be at least 1")
	}
	if o.out, err = filepath.Abs(o.out); err != nil {
		return o, err
	}
	o.ways, err = chooseWays(*names)
	return o, err
}

// save writes a file, and makes its folder.
func save(file, content string) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o750); err != nil {
		return err
	}
	return os.WriteFile(file, []byte(content), 0o600)
}

package gitops

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	reviewRefs  = "refs/review/"
	pinAttempts = 4
)

// ErrNoBranch means that the origin doesn't have the branch.
var ErrNoBranch = errors.New("no such branch")

// Pin asks for Branch to be held at refs/review/<Name>. Origin.Pin fills in Tip or Err.
type Pin struct {
	Branch string
	Name   string

	Tip OID
	Err error
}

// Pin fetches each branch into its ref. A pin gets its Tip only when the ref equals the tip that the
// origin named; what the fetch itself reports decides nothing. A tip that moves meanwhile is asked
// for again, and one branch's failure doesn't fail the others.
func (o *Origin) Pin(ctx context.Context, pins ...*Pin) {
	pending := slices.Clone(pins)
	for _, pin := range pins {
		pin.Tip, pin.Err = "", nil
		if o.ownRefs != nil && o.ownRefs[pin.ref()] == "" {
			o.created = append(o.created, "refs/"+pin.ref())
		}
	}
	pending = o.dropFinished(pending)
	if len(pending) == 0 {
		return
	}
	err := o.repo.withLock(ctx, func() (err error) {
		for attempt := range pinAttempts {
			if attempt > 0 {
				if err := o.Refresh(ctx); err != nil {
					return err
				}
			}
			pending = o.dropFinished(o.pinWithoutFetch(ctx, o.dropFinished(pending)))
			if len(pending) == 0 {
				return nil
			}
			// One bad branch fails a fetch of many, so the last attempt takes them singly.
			size := len(pending)
			if attempt == pinAttempts-1 {
				size = 1
			}
			for batch := range slices.Chunk(pending, size) {
				o.fetchPins(ctx, batch)
			}
			o.ownRefs, err = o.repo.listOwnRefs(ctx)
			if err != nil {
				return err
			}
			pending = o.dropFinished(pending)
			if len(pending) == 0 {
				return nil
			}
		}
		return errors.New("the fetched commit kept differing from the branch's tip")
	})
	for _, pin := range pending {
		if pin.Err == nil {
			pin.Err = err
		}
	}
}

// ref is the pin's name under refs/.
func (p *Pin) ref() string { return "review/" + p.Name }

// listOwnRefs returns the repository's branches, remote-tracking refs and pins, by their names
// under refs/. A commit that one of them names is present with all its history.
func (r *Repo) listOwnRefs(ctx context.Context) (map[string]OID, error) {
	out, err := r.git(ctx, "for-each-ref", "--format=%(objectname)%09%(refname)", reviewRefs, "refs/heads/", "refs/remotes/")
	if err != nil {
		return nil, err
	}
	return parseRefs(out, "refs/"), nil
}

// pinWithoutFetch updates the ref of each pin whose tip another ref has already. It returns all the
// pins.
func (o *Origin) pinWithoutFetch(ctx context.Context, pins []*Pin) []*Pin {
	present := map[OID]bool{}
	for _, id := range o.ownRefs {
		present[id] = true
	}
	var lines strings.Builder
	local := slices.DeleteFunc(slices.Clone(pins), func(pin *Pin) bool { return !present[o.tips[pin.Branch]] })
	for _, pin := range local {
		fmt.Fprintf(&lines, "update refs/%s %s\n", pin.ref(), o.tips[pin.Branch])
	}
	if len(local) > 0 {
		update := call{args: []string{"update-ref", "--no-deref", "--stdin"}, stdin: lines.String()}
		if _, err := o.repo.output(ctx, update); err != nil {
			return pins // the fetch will say why
		}
	}
	for _, pin := range local {
		o.ownRefs[pin.ref()] = o.tips[pin.Branch]
	}
	return pins
}

// PinPull is Pin for the head of a pull request, which the base repository holds for forks too.
func (o *Origin) PinPull(ctx context.Context, number int, name string) (OID, error) {
	pulls := &Origin{repo: o.repo, address: o.address, token: o.token, namespace: fmt.Sprintf("refs/pull/%d/", number)}
	if err := pulls.Refresh(ctx); err != nil {
		return "", err
	}
	pin := &Pin{Branch: "head", Name: name}
	pulls.Pin(ctx, pin)
	return pin.Tip, pin.Err
}

// dropFinished sets the result of each pin whose branch is gone or whose ref is at the tip, and
// returns the others.
func (o *Origin) dropFinished(pins []*Pin) []*Pin {
	return slices.DeleteFunc(pins, func(pin *Pin) bool {
		switch tip := o.tips[pin.Branch]; tip {
		case "":
			pin.Err = ErrNoBranch
		case o.ownRefs[pin.ref()]:
			pin.Tip, pin.Err = tip, nil
		default:
			return false
		}
		return true
	})
}

// fetchPins updates the pins' refs. It notes a failure on each pin, and dropFinished clears that
// if the ref turns out to be at the tip.
func (o *Origin) fetchPins(ctx context.Context, pins []*Pin) {
	var lines strings.Builder
	for _, pin := range pins {
		if o.IsLocal() {
			fmt.Fprintf(&lines, "update %s%s %s\n", reviewRefs, pin.Name, o.tips[pin.Branch])
		} else {
			fmt.Fprintf(&lines, "+%s%s:%s%s\n", o.prefix(), pin.Branch, reviewRefs, pin.Name)
		}
	}
	args := append(fetchArgs("--stdin"), o.address)
	if o.IsLocal() {
		args = []string{"update-ref", "--no-deref", "--stdin"}
	}
	_, err := o.runRemote(ctx, call{args: args, stdin: lines.String()})
	for _, pin := range pins {
		pin.Err = err
	}
}

// fetchArgs starts a fetch that touches only the refs that its refspecs name. The address comes next.
func fetchArgs(flag string) []string {
	return []string{
		"fetch", "--quiet", flag, "--refmap=", "--no-write-fetch-head", "--no-tags", "--no-prune",
		"--no-recurse-submodules", "--no-auto-maintenance", "--",
	}
}

// Forget deletes the refs that Pin made, for a review that turned out to have bad input.
func (o *Origin) Forget(ctx context.Context) error {
	if len(o.created) == 0 {
		return nil
	}
	slices.Sort(o.created)
	lines := "delete " + strings.Join(slices.Compact(o.created), "\ndelete ") + "\n"
	o.created, o.ownRefs = nil, nil
	return o.repo.updateRefs(ctx, lines)
}

// PinCommit holds a commit that the repository already has at refs/review/<name>.
func (o *Origin) PinCommit(ctx context.Context, name string, commit OID) error {
	if held, err := o.repo.Resolve(ctx, reviewRefs+name); err != nil {
		return err
	} else if held == "" {
		o.created = append(o.created, reviewRefs+name)
	}
	delete(o.ownRefs, "review/"+name)
	return o.repo.updateRefs(ctx, fmt.Sprintf("update %s%s %s\n", reviewRefs, name, commit))
}

func (r *Repo) updateRefs(ctx context.Context, instructions string) error {
	return r.withLock(ctx, func() error {
		_, err := r.output(ctx, call{args: []string{"update-ref", "--no-deref", "--stdin"}, stdin: instructions})
		return err
	})
}

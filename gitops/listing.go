package gitops

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"wavegate/internal/lazy"
)

// listRemote returns the remote's branches, and the one that its HEAD names, if any.
func (o *Origin) listRemote(ctx context.Context) (tips map[string]OID, defaults []string, err error) {
	listing, ok, err := o.askForBranches(ctx)
	if _, gitFailed := errors.AsType[*runError](err); !ok && (err == nil || gitFailed) {
		listing, err = o.runRemote(ctx, call{args: []string{"ls-remote", "--symref", "--", o.address, "HEAD", o.prefix() + "*"}})
	}
	if err != nil {
		return nil, nil, fmt.Errorf("list the branches of %s: %w", o, err)
	}
	// ls-remote matches patterns against the end of a name, so every name is compared whole.
	for line := range strings.Lines(listing) {
		if target, ok := strings.CutSuffix(line, "\tHEAD\n"); ok {
			if name, ok := strings.CutPrefix(target, "ref: refs/heads/"); ok {
				defaults = append(defaults, name)
			}
		}
	}
	return parseRefs(listing, o.prefix()), defaults, nil
}

// askForBranches returns what "ls-remote --symref" would, and has the remote send only HEAD and the branches.
//
// ls-remote can't do that. With --heads it doesn't learn HEAD, and without it the remote sends every
// ref, which on a forge is megabytes of pull requests. A fetch asks for just what its refspecs name,
// but prints no listing. So this is a fetch that leaves out all that it asks for, and the answer is read
// from git's trace of the exchange. It reports false unless that shows a whole answer in protocol 2.
func (o *Origin) askForBranches(ctx context.Context) (listing string, ok bool, err error) {
	trace, err := os.CreateTemp("", "wavegate-refs-")
	if err != nil {
		return "", false, nil //nolint:nilerr // ls-remote needs no file.
	}
	defer func() { _, _ = trace.Close(), os.Remove(trace.Name()) }()
	args := append(fetchArgs("--dry-run"), o.address,
		"HEAD*:"+reviewRefs+"_listed/HEAD*", "^HEAD*", o.prefix()+"*:"+reviewRefs+"_listed/heads/*", "^"+o.prefix()+"*")
	if _, err := o.runRemote(ctx, call{args: args, env: []string{"GIT_TRACE_PACKET=" + trace.Name(), "GIT_TRACE_BARE=1"}}); err != nil {
		return "", false, err
	}
	packets, err := os.ReadFile(trace.Name())
	listing, ok = readListing(string(packets))
	return listing, ok && err == nil, nil
}

// tracedByte matches a byte beyond ASCII in a trace. It is in octal, and on some machines has its sign extended.
var tracedByte = lazy.Regexp(`\\(?:37777777)?[0-7]{3}`)

// readListing finds the answer to ls-refs in the trace of a fetch, and spells it as ls-remote does.
func readListing(trace string) (_ string, whole bool) {
	var listing strings.Builder
	_, answer, _ := strings.Cut(trace, " fetch> command=ls-refs\n")
	for line := range strings.Lines(answer) {
		// The trace also has the packets of a remote helper, and those of a server on this machine.
		packet, isOurs := strings.CutPrefix(strings.TrimLeft(strings.TrimPrefix(line, "packet:"), " "), "fetch< ")
		if !isOurs {
			continue
		} else if packet == "0000\n" {
			return listing.String(), true
		}
		if strings.Contains(packet, `\`) { // which no ref's name may hold
			packet = tracedByte.ReplaceAllStringFunc(packet, func(escape string) string {
				value, _ := strconv.ParseUint(escape[len(escape)-3:], 8, 16)
				return string([]byte{byte(value & 0xff)})
			})
		}
		id, rest, _ := strings.Cut(strings.TrimSuffix(packet, "\n"), " ")
		name, attributes, _ := strings.Cut(rest, " ")
		fmt.Fprintf(&listing, "%s\t%s\n", id, name)
		if _, target, isSymbolic := strings.Cut(attributes, "symref-target:"); isSymbolic {
			target, _, _ = strings.Cut(target, " ")
			fmt.Fprintf(&listing, "ref: %s\t%s\n", target, name)
		}
	}
	return "", false
}

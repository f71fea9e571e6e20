package forge

import "context"

// Permit is the right to write to GitHub, which may be lost at any time.
type Permit interface {
	// Renew makes sure that the right lasts for longer than GitHub works on a request.
	Renew(context.Context) error
	// Alive ends when it is lost.
	Alive() context.Context
}

type permitKey struct{}

// Under returns a context in which each write needs the permit.
func Under(ctx context.Context, permit Permit) context.Context {
	return context.WithValue(ctx, permitKey{}, permit)
}

// permitted returns the context for one write. Only the loss of the permit ends that: a write that is cut
// short may be made all the same, after whoever takes over has looked for it.
func permitted(ctx context.Context) (context.Context, error) {
	permit, needed := ctx.Value(permitKey{}).(Permit)
	if !needed {
		return ctx, nil
	}
	return permit.Alive(), permit.Renew(ctx)
}

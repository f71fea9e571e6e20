package forge

import "context"

// Lease is the right to write to GitHub, which may be lost at any time.
type Lease interface {
	// Renew makes sure that the right lasts for longer than GitHub works on a request.
	Renew(context.Context) error
	// Alive ends when it is lost.
	Alive() context.Context
}

type leaseKey struct{}

// WithLease returns a context in which each write needs the permit.
func WithLease(ctx context.Context, lease Lease) context.Context {
	return context.WithValue(ctx, leaseKey{}, lease)
}

// writeContext returns the context for one write. Only the loss of the permit ends that: a write that is cut
// short may be made all the same, after whoever takes over has looked for it.
func writeContext(ctx context.Context) (context.Context, error) {
	lease, needed := ctx.Value(leaseKey{}).(Lease)
	if !needed {
		return ctx, nil
	}
	return lease.Alive(), lease.Renew(ctx)
}

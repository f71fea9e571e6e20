package forge

import "context"

// Lease is a worker's right to write to GitHub, which it may lose at any time.
type Lease interface {
	// Renew extends the lease, so that it outlasts the time that GitHub takes for a request.
	Renew(context.Context) error
	// Alive returns a context that ends when the lease is lost.
	Alive() context.Context
}

type leaseKey struct{}

// WithLease returns a context in which each write to GitHub first renews the lease.
func WithLease(ctx context.Context, lease Lease) context.Context {
	return context.WithValue(ctx, leaseKey{}, lease)
}

// writeContext renews the lease, and returns the context for one write. That context ends only with
// the lease, not with ctx. GitHub may still carry out a cancelled write after another worker has
// checked for it, which would duplicate it.
func writeContext(ctx context.Context) (context.Context, error) {
	lease, needed := ctx.Value(leaseKey{}).(Lease)
	if !needed {
		return ctx, nil
	}
	return lease.Alive(), lease.Renew(ctx)
}

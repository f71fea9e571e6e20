package server

import (
	"context"
	"os"
	"testing"
)

func TestAStoreThatIsEvictedInUseGoesAfterwards(t *testing.T) {
	s := &stores{dir: t.TempDir()}
	exists := func() bool {
		_, err := os.Stat(s.path(1))
		return err == nil
	}
	for range 2 {
		err := s.use(t.Context(), 1, func(ctx context.Context) error {
			err := os.Mkdir(s.path(1), 0o700)
			if s.evict(1); !exists() || ctx.Err() != nil {
				t.Error("it was taken from its user")
			}
			return err
		})
		if err != nil || exists() {
			t.Errorf("it is left: %v", err)
		}
	}
}

// Package memo keeps what is costly to find out again, in files that any process may share or delete.
package memo

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Shelf is a folder of values that are used for a while after they were made.
type Shelf struct {
	Dir  string
	Life time.Duration
}

func (s Shelf) path(key string) string {
	return filepath.Join(s.Dir, fmt.Sprintf("%x", sha256.Sum256([]byte(key))))
}

// Get returns the value under a key, or nil if there is none that is fresh.
func (s Shelf) Get(key string) []byte {
	if info, err := os.Stat(s.path(key)); err != nil || time.Since(info.ModTime()).Abs() > s.Life {
		return nil
	}
	value, _ := os.ReadFile(s.path(key))
	return value
}

// Put stores a value whole or not at all, and clears out those that have expired. Failing costs only time.
func (s Shelf) Put(key string, value []byte) {
	_ = os.MkdirAll(s.Dir, 0o700)
	entries, _ := os.ReadDir(s.Dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > s.Life+24*time.Hour {
			_ = os.Remove(filepath.Join(s.Dir, entry.Name()))
		}
	}
	if file, err := os.CreateTemp(s.Dir, "part-"); err == nil {
		_, err = file.Write(value)
		if errors.Join(err, file.Close()) != nil || os.Rename(file.Name(), s.path(key)) != nil {
			_ = os.Remove(file.Name())
		}
	}
}

// Once returns the value under a key. If there is none that is usable, it returns nil after calling produce,
// whose value takes its place. Others who want the same key wait meanwhile.
func (s Shelf) Once(ctx context.Context, key string, usable func([]byte) bool, produce func() []byte) []byte {
	if value := s.Get(key); value != nil && usable(value) {
		return value
	}
	_ = os.MkdirAll(s.Dir, 0o700)
	lock := flock.New(s.path(key) + ".lock")
	if held, _ := lock.TryLockContext(ctx, 10*time.Millisecond); held {
		defer func() { _ = lock.Unlock() }()
	}
	if value := s.Get(key); value != nil && usable(value) {
		return value
	}
	_ = os.Remove(s.path(key))
	if value := produce(); value != nil {
		s.Put(key, value)
	}
	return nil
}

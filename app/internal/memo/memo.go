// Package memo caches costly results in files, which any process may share or delete.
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

// DiskCache is a folder of values that expire TTL after they were written.
type DiskCache struct {
	Dir string
	TTL time.Duration
}

func (c DiskCache) path(key string) string {
	return filepath.Join(c.Dir, fmt.Sprintf("%x", sha256.Sum256([]byte(key))))
}

// Get returns the value under a key, or nil if there is none that is fresh.
func (c DiskCache) Get(key string) []byte {
	if info, err := os.Stat(c.path(key)); err != nil || time.Since(info.ModTime()).Abs() > c.TTL {
		return nil
	}
	value, _ := os.ReadFile(c.path(key))
	return value
}

// Put stores a value atomically, and deletes long-expired ones. It ignores errors, since a missing
// entry only costs time.
func (c DiskCache) Put(key string, value []byte) {
	_ = os.MkdirAll(c.Dir, 0o700)
	entries, _ := os.ReadDir(c.Dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > c.TTL+24*time.Hour {
			_ = os.Remove(filepath.Join(c.Dir, entry.Name()))
		}
	}
	if file, err := os.CreateTemp(c.Dir, "part-"); err == nil {
		_, err = file.Write(value)
		if errors.Join(err, file.Close()) != nil || os.Rename(file.Name(), c.path(key)) != nil {
			_ = os.Remove(file.Name())
		}
	}
}

// Delete removes the value under a key, if there is one.
func (c DiskCache) Delete(key string) { _ = os.Remove(c.path(key)) }

// Once returns the value under a key, if there is a usable one. Otherwise it calls produce, stores
// the result, and returns nil. Other callers with the same key wait while produce runs.
func (c DiskCache) Once(ctx context.Context, key string, usable func([]byte) bool, produce func() []byte) []byte {
	if value := c.Get(key); value != nil && usable(value) {
		return value
	}
	_ = os.MkdirAll(c.Dir, 0o700)
	lock := flock.New(c.path(key) + ".lock")
	if held, _ := lock.TryLockContext(ctx, 10*time.Millisecond); held {
		defer func() { _ = lock.Unlock() }()
	}
	if value := c.Get(key); value != nil && usable(value) {
		return value
	}
	c.Delete(key)
	if value := produce(); value != nil {
		c.Put(key, value)
	}
	return nil
}

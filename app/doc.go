// Package app remembers and acts. The command line and the server are two doors to its one path:
// review a row, store the record, sweep.
package app

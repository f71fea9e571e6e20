package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"syscall"
)

// A setup command that has a proxy is cut off from the machine's network. Its only way out is the
// proxy socket, which listens on the sandbox's loopback and is served by wavegate from outside.
//
// Only a process inside the sandbox can create that socket. So this program is first started there,
// under the name proxyHelper. It sends the socket out over the descriptor handoverFile, and then
// executes the command.
const (
	proxyHelper  = "/wavegate/proxy"
	proxyAddress = "127.0.0.1:3128"
	handoverFile = 4
)

func init() {
	if len(os.Args) > 1 && os.Args[0] == proxyHelper {
		fmt.Fprintln(os.Stderr, "open the way to the proxy:", sendProxySocket())
		os.Exit(1)
	}
}

// sendProxySocket runs inside the sandbox. It creates the proxy socket, sends it out, and replaces
// this process with the command. It returns only if it fails.
func sendProxySocket() error {
	listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(netip.MustParseAddrPort(proxyAddress)))
	if err != nil {
		return err
	}
	file, err := listener.File()
	if err != nil {
		return err
	}
	err = syscall.Sendmsg(handoverFile, []byte{0}, syscall.UnixRights(int(file.Fd())), nil, 0)
	if err = errors.Join(err, syscall.Close(handoverFile), file.Close()); err != nil {
		return err
	}
	return syscall.Exec(os.Args[1], os.Args[1:], os.Environ()) //nolint:gosec // These are Run's own arguments.
}

// serveProxySocket returns the file to pass to the sandbox as handoverFile, which the caller must
// close. When the proxy socket arrives over it, serve is called in a new goroutine.
func serveProxySocket(ctx context.Context, serve func(context.Context, net.Listener)) (*os.File, error) {
	syscall.ForkLock.RLock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(pair[0])
		syscall.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, err
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "proxy socket"), os.NewFile(uintptr(pair[1]), "proxy socket")
	go func() {
		// If no socket arrives, the command hasn't started either, and Run reports that.
		if listener, err := receiveProxySocket(ours); err == nil {
			serve(ctx, listener)
		}
	}()
	return theirs, nil
}

func receiveProxySocket(socket *os.File) (net.Listener, error) {
	conn, err := net.FileConn(socket)
	_ = socket.Close()
	unix, ok := conn.(*net.UnixConn)
	if !ok {
		return nil, err
	}
	defer func() { _ = unix.Close() }()
	control := make([]byte, syscall.CmsgSpace(4))
	_, n, _, _, _ := unix.ReadMsgUnix(make([]byte, 1), control)
	messages, _ := syscall.ParseSocketControlMessage(control[:n])
	if len(messages) != 1 {
		return nil, errors.New("the sandbox sent no socket")
	}
	files, err := syscall.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(files[0]), "proxy socket")
	defer func() { _ = file.Close() }()
	return net.FileListener(file)
}

package ports

import (
	"net"
	"slices"
	"testing"
)

func TestTheTableAgreesWithSockDiag(t *testing.T) {
	for _, address := range []string{"127.0.0.1:0", "[::1]:0"} {
		listener, err := net.Listen("tcp", address)
		if err != nil {
			t.Skip(err)
		}
		defer listener.Close()
		find := func(sockets []socket, err error) socket {
			i := slices.IndexFunc(sockets, func(s socket) bool { return s.address.String() == listener.Addr().String() })
			if i < 0 {
				t.Fatalf("%v is not listed: %v", listener.Addr(), err)
			}
			return sockets[i]
		}
		diagnosed, err := diagnosedSockets()
		if err != nil {
			t.Skip(err)
		}
		if got, want := find(tabledSockets()), find(diagnosed, nil); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

package hdfsio

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"time"
)

// nameNodePatience is how long a NameNode may take over one request.
const nameNodePatience = 10 * time.Second

// nameNodes remembers, for all clients of an output, which NameNodes have gone silent. The HDFS
// client forgets that within 5 s, so each of its waiting calls would sit out a timeout in turn.
type nameNodes struct {
	addresses []string

	mu       sync.Mutex
	silentAt map[string]time.Time
}

func newNameNodes(addresses []string) *nameNodes {
	return &nameNodes{addresses: addresses, silentAt: map[string]time.Time{}}
}

func (n *nameNodes) String() string { return strings.Join(n.addresses, ", ") }

// byPromise puts last the NameNodes that were silent last.
func (n *nameNodes) byPromise() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.SortedStableFunc(slices.Values(n.addresses), func(a, b string) int {
		return n.silentAt[a].Compare(n.silentAt[b])
	})
}

// shunned gives an error for a silent NameNode until each of the others has had its turn.
func (n *nameNodes) shunned(address string) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	round := time.Duration(len(n.addresses)) * nameNodePatience
	if time.Since(n.silentAt[address]) < round-nameNodePatience/2 {
		return fmt.Errorf("%s did not answer within %v", address, nameNodePatience)
	}
	return nil
}

func (n *nameNodes) observe(address string, err error) {
	if err != nil && isTimeout(err) {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.silentAt[address] = time.Now()
	}
}

// nameNodeConn reports its timeouts. The HDFS client sets its deadlines.
type nameNodeConn struct {
	net.Conn
	address string
	peers   *nameNodes
}

func (c nameNodeConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.peers.observe(c.address, err)
	if isHangUp(err) {
		err = fmt.Errorf("NameNode %s %w", c.address, errHungUp)
	}
	return n, err
}

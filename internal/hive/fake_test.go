package hive

import (
	"context"
	"io"
	"net"
	"slices"
	"sync"
	"testing"

	"github.com/apache/thrift/lib/go/thrift"
	hms "github.com/beltran/gohive/hive_metastore"
)

// server hands each connection on a loopback port to a function.
type server struct {
	addr string

	mu    sync.Mutex
	conns []net.Conn
}

func listen(t *testing.T, handle func(net.Conn)) *server {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	s := &server{addr: listener.Addr().String()}
	t.Cleanup(func() { listener.Close(); s.hangUp() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			s.mu.Lock()
			s.conns = append(s.conns, conn)
			s.mu.Unlock()
			go func() { defer conn.Close(); handle(conn) }()
		}
	}()
	return s
}

func (s *server) hangUp() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, conn := range s.conns {
		conn.Close()
	}
}

func (s *server) accepted() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.conns)
}

func stayMute(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) }

// fakeMetastore has the few calls that the client and the contract make.
type fakeMetastore struct {
	hms.ThriftHiveMetastore
	*server

	state      sync.Mutex
	tables     map[string]*hms.Table
	partitions map[string][]*hms.Partition
	batches    []int                      // the size of each request to add
	refuse     func(*hms.Partition) error // may be nil
}

func startFake(t *testing.T, tables ...*hms.Table) *fakeMetastore {
	t.Helper()
	f := &fakeMetastore{tables: map[string]*hms.Table{}, partitions: map[string][]*hms.Partition{}}
	for _, table := range tables {
		must(t, f.CreateTable(t.Context(), table))
	}
	processor := hms.NewThriftHiveMetastoreProcessor(f)
	f.server = listen(t, func(conn net.Conn) {
		protocol := thrift.NewTBinaryProtocolConf(thrift.NewStreamTransportRW(conn), nil)
		for more := true; more; {
			more, _ = processor.Process(t.Context(), protocol, protocol)
		}
	})
	return f
}

func (f *fakeMetastore) client(t *testing.T) *Client {
	return newTestClient(t, Options{Metastores: []string{f.addr}})
}

func (f *fakeMetastore) refuseWith(refuse func(*hms.Partition) error) {
	f.state.Lock()
	defer f.state.Unlock()
	f.refuse = refuse
}

func (f *fakeMetastore) batchSizes() []int {
	f.state.Lock()
	defer f.state.Unlock()
	return f.batches
}

func (f *fakeMetastore) CreateTable(_ context.Context, table *hms.Table) error {
	f.state.Lock()
	defer f.state.Unlock()
	f.tables[table.DbName+"."+table.TableName] = table
	return nil
}

func (f *fakeMetastore) GetTableReq(_ context.Context, r *hms.GetTableRequest) (*hms.GetTableResult_, error) {
	f.state.Lock()
	defer f.state.Unlock()
	if table, ok := f.tables[r.DbName+"."+r.TblName]; ok {
		return &hms.GetTableResult_{Table: table}, nil
	}
	return nil, &hms.NoSuchObjectException{Message: "table not found"}
}

func (f *fakeMetastore) GetPartition(_ context.Context, database, table string, values []string) (*hms.Partition, error) {
	f.state.Lock()
	defer f.state.Unlock()
	for _, partition := range f.partitions[database+"."+table] {
		if slices.Equal(partition.Values, values) {
			return partition, nil
		}
	}
	return nil, &hms.NoSuchObjectException{Message: "partition not found"}
}

func (f *fakeMetastore) GetPartitions(_ context.Context, database, table string, _ int16) ([]*hms.Partition, error) {
	f.state.Lock()
	defer f.state.Unlock()
	return f.partitions[database+"."+table], nil
}

// AddPartitionsReq adds all or none.
func (f *fakeMetastore) AddPartitionsReq(_ context.Context, r *hms.AddPartitionsRequest) (*hms.AddPartitionsResult_, error) {
	f.state.Lock()
	defer f.state.Unlock()
	f.batches = append(f.batches, len(r.Parts))
	name := r.DbName + "." + r.TblName
	all := slices.Clone(f.partitions[name])
	for _, partition := range r.Parts {
		if f.refuse != nil {
			if err := f.refuse(partition); err != nil {
				return nil, err
			}
		}
		if !slices.ContainsFunc(all, func(p *hms.Partition) bool { return slices.Equal(p.Values, partition.Values) }) {
			all = append(all, partition)
		} else if !r.IfNotExists {
			return nil, &hms.AlreadyExistsException{Message: "partition already exists"}
		}
	}
	f.partitions[name] = all
	return &hms.AddPartitionsResult_{}, nil
}

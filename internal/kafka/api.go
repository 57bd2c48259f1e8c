// Package kafka is a job's side of Kafka: metadata, offsets, the group and the fetch path.
package kafka

import (
	"context"
	"crypto/tls"
	"errors"
	"regexp"
	"time"

	"bucketsink/internal/kerberos"
	"bucketsink/internal/metrics"
	"bucketsink/internal/record"
)

// This file declares the API ahead of its implementation.

type Options struct {
	Brokers, Topics []string
	TopicPattern    *regexp.Regexp
	TLS             *tls.Config
	SASL            SASL
	Kerberos        *kerberos.Login
}
type SASL struct{ Mechanism, Username, Password, ServiceName string }
type Client struct{}
type Point struct{ timestamp int64 }
type GroupOffset struct {
	Offset   int64
	Metadata string
}
type JoinOptions struct {
	Group, Job  string
	Parallelism int
	Solo        bool
	OnRank      func(Rank)
	OnFatal     func(error)
}
type Rank struct {
	Index, Of   int
	Parallelism int
	Crowded     bool
}
type Member struct{}
type ReadOptions struct {
	Mine         func(record.Partition) bool
	From         map[record.Partition]record.Position
	Until        record.Offsets
	SkipMissing  bool
	Credit       int
	OnPartitions func([]record.Partition)
	OnBatch      func(*record.Batch)
	OnFatal      func(error)
}
type Reader struct{}

func NewClient(Options, *metrics.Health) *Client { return &Client{} }
func Earliest() Point                            { return Point{-2} }
func Latest() Point                              { return Point{-1} }
func At(t time.Time) Point                       { return Point{t.UnixMilli()} }
func (Point) String() string                     { return "" }
func (*Client) Close()                           {}
func (*Client) Partitions(context.Context) (map[record.Partition]string, error) {
	return nil, errors.ErrUnsupported
}
func (*Client) Offsets(context.Context, []record.Partition, Point) (record.Offsets, error) {
	return nil, errors.ErrUnsupported
}
func (*Client) GroupOffsets(context.Context, string, []record.Partition) (map[record.Partition]GroupOffset, error) {
	return nil, errors.ErrUnsupported
}
func (*Client) GroupMembers(context.Context, string) ([]string, error) {
	return nil, errors.ErrUnsupported
}
func (*Client) Join(JoinOptions) *Member                     { return &Member{} }
func (*Member) Confirm(context.Context) (Rank, error)        { return Rank{}, errors.ErrUnsupported }
func (*Member) CopyOffsets(map[record.Partition]GroupOffset) {}
func (*Member) Flush(context.Context) error                  { return errors.ErrUnsupported }
func (*Member) Leave()                                       {}
func (*Client) Read(ReadOptions) *Reader                     { return &Reader{} }
func (*Reader) Vouch(context.Context) error                  { return errors.ErrUnsupported }
func (*Reader) Close()                                       {}

package kafka

import (
	"context"
	"fmt"
	"strings"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"bucketsink/internal/record"
)

// IsCompacted reports whether a partition's topic is set to be compacted.
func (c *Client) IsCompacted(ctx context.Context, p record.Partition) (bool, error) {
	got, err := c.subscription(ctx)
	if err != nil {
		return false, err
	}
	leader, err := got.value.leaderOf(p)
	if err != nil {
		return false, err
	}
	return c.isCompacted(ctx, leader, p.Topic)
}

func (c *Client) isCompacted(ctx context.Context, addr, topic string) (compacted bool, err error) {
	err = c.call(ctx, addr, func(cn *conn) (err error) {
		compacted, err = cn.isCompacted(topic)
		return err
	})
	return compacted, err
}

func (cn *conn) isCompacted(topic string) (bool, error) {
	const key = "cleanup.policy"
	reply, err := cn.broker.DescribeConfigs(&sarama.DescribeConfigsRequest{
		Version:   cn.version(kmsg.DescribeConfigs, 2),
		Resources: []*sarama.ConfigResource{{Type: sarama.TopicResource, Name: topic, ConfigNames: []string{key}}},
	})
	if err != nil {
		return false, err
	}
	for _, resource := range reply.Resources {
		if err := refusal(sarama.KError(resource.ErrorCode)); err != nil {
			return false, fmt.Errorf("read %s of topic %q, which needs the right DescribeConfigs: %w", key, topic, err)
		}
		for _, entry := range resource.Configs {
			if entry.Name == key {
				return strings.Contains(entry.Value, "compact"), nil
			}
		}
	}
	return false, nil
}

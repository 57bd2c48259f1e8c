package main

import (
	"context"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	sampleTopic      = "events"
	samplePartitions = 4
	sampleCount      = 10000
)

// produceSamples fills a new topic with one event a second, up to now: a few hourly buckets.
func produceSamples(broker string) error {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	client, err := kgo.NewClient(kgo.SeedBrokers(broker), kgo.DefaultProduceTopic(sampleTopic))
	if err != nil {
		return err
	}
	defer client.Close()
	if _, err := kadm.NewClient(client).CreateTopic(ctx, samplePartitions, 1, nil, sampleTopic); err != nil {
		return fmt.Errorf("create the topic %s: %w", sampleTopic, err)
	}
	records := make([]*kgo.Record, sampleCount)
	first := time.Now().Add(-sampleCount * time.Second)
	for id := range records {
		records[id] = sample(id, first.Add(time.Duration(id)*time.Second))
	}
	if err := client.ProduceSync(ctx, records...).FirstErr(); err != nil {
		return fmt.Errorf("produce to %s: %w", sampleTopic, err)
	}
	return nil
}

func sample(id int, at time.Time) *kgo.Record {
	actions := []string{"view", "click", "search", "view", "buy"}
	user := fmt.Sprintf("u%d", id%97)
	value := fmt.Appendf(nil, `{"id":%d,"time":%q,"user":%q,"action":%q}`,
		id, at.UTC().Format(time.RFC3339), user, actions[id%len(actions)])
	return &kgo.Record{Key: []byte(user), Value: value, Timestamp: at}
}

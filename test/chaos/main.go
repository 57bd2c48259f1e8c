// Command chaos runs the built binary on real Kafka and HDFS under random faults, and audits what it lands.
//
//	go run ./test/chaos -for 20m [-seed N]
//
// The seed fixes the faults and their order, though not the moments that they hit.
package main

import (
	"context"
	"flag"
	"log"
	"math/rand/v2"
	"os"
	"os/signal"
	"syscall"
	"time"
)

func main() {
	length := flag.Duration("for", 20*time.Minute, "how long to go on with faults")
	seed := flag.Uint64("seed", rand.Uint64(), "repeat the faults of an earlier run")
	flag.Parse()
	log.SetFlags(log.Ltime)
	log.SetOutput(os.Stdout)

	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	log.Printf("seed %d", *seed)
	passed := runTrial(interrupted, func(t *trial) { newChaos(t, *seed).run(*length) })
	stop()
	if !passed {
		log.Fatalf("FAILED with seed %d", *seed)
	}
	log.Printf("passed with seed %d", *seed)
}

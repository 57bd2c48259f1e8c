// Package simulation tests the commit protocol under schedules that real servers rarely produce.
//
// The real commit, part, done and announce code runs on a file system in memory. Several owners take
// turns at each file-system call, and there is no consumer group to keep them apart. A seed decides
// who goes next and what becomes of each call, so a failure repeats exactly:
//
//	go test ./test/simulation -run TestRandomSchedules -seed 1234
//	go test ./test/simulation -run TestRandomSchedules -schedules 1000000
package simulation

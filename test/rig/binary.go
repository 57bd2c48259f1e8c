package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// binary builds bucketsink once a process. The working directory must be inside the module.
var binary = sync.OnceValues(func() (string, error) {
	if given := os.Getenv("BUCKETSINK_BINARY"); given != "" {
		return filepath.Abs(given)
	}
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("find the module: %w", err)
	}
	root := filepath.Dir(strings.TrimSpace(string(module)))
	target := filepath.Join(root, "bin", "rig", "bucketsink")
	build := exec.Command("go", "build", "-buildvcs=false", "-o", target, "./cmd/bucketsink")
	build.Dir, build.Env = root, append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build bucketsink: %w:\n%s", err, out)
	}
	return target, nil
})

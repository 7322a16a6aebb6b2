package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(withOwnCache{m}, map[string]func(){"brink": main})
}

// withOwnCache keeps tests, and the programs that they start, out of the user's cache.
type withOwnCache struct{ *testing.M }

func (m withOwnCache) Run() int {
	dir, err := os.MkdirTemp("", "brink-cache-")
	if err == nil {
		err = os.Setenv(cacheVariable, dir)
	}
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	return m.M.Run()
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata/script", RequireExplicitExec: true, Setup: func(env *testscript.Env) error {
		env.Setenv(cacheVariable, filepath.Join(env.WorkDir, ".cache"))
		return nil
	}})
}

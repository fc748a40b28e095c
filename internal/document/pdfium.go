package document

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

// pdfiumPool starts PDFium, Chrome's PDF engine, when the first PDF is read. It
// runs as WebAssembly with no access to files, a new instance for each document.
var pdfiumPool = sync.OnceValues(func() (pdfium.Pool, error) {
	const gibibyte = 1 << 14 // in WebAssembly pages
	config := wazero.NewRuntimeConfig().
		WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
		WithMemoryLimitPages(2 * gibibyte)
	// Compiling takes seconds. Without a cache folder every process pays that.
	if dir, err := cacheDir(); err == nil {
		if cache, err := wazero.NewCompilationCacheWithDir(filepath.Join(dir, "pdfium")); err == nil {
			config = config.WithCompilationCache(cache)
		}
	}
	return webassembly.Init(webassembly.Config{
		Context:       experimental.WithCompilationWorkers(context.Background(), runtime.GOMAXPROCS(0)),
		MaxTotal:      runtime.GOMAXPROCS(0),
		FSConfig:      wazero.NewFSConfig(),
		RuntimeConfig: config,
		Stdout:        io.Discard,
		Stderr:        io.Discard,
	})
})

var chosenCacheDir atomic.Pointer[string]

// SetCacheDir says where the compiled PDF engine is kept, in place of the user's
// cache folder. The engine is the process's, so call it before any PDF is read.
func SetCacheDir(dir string) { chosenCacheDir.Store(&dir) }

func cacheDir() (string, error) {
	if dir := chosenCacheDir.Load(); dir != nil {
		return *dir, nil
	}
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "ferrule"), err
}

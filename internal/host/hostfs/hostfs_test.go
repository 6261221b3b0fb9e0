package hostfs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/nodediag/nodediag/internal/localfile"
)

func TestReadFileSeesWhatTheHostWould(t *testing.T) {
	dir := t.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	err := errors.Join(
		os.WriteFile(in("file"), []byte("12345"), 0o600), os.WriteFile(in("large"), []byte("123456"), 0o600),
		os.Symlink("/file", in("absolute")), os.Symlink("../../../file", in("above")), os.Symlink("loop", in("loop")),
		syscall.Mkfifo(in("fifo"), 0o600),
	)
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]error{
		"/file": nil, "/absolute": nil, "/above": nil,
		"/large": localfile.ErrTooLarge, "/fifo": localfile.ErrNotRegular, "/loop": syscall.ELOOP, "/none": fs.ErrNotExist,
	} {
		content, err := Root(dir).ReadFile(path, 5)
		if !errors.Is(err, want) || err == nil && string(content) != "12345" {
			t.Errorf("%s: got %q, %v; want %v", path, content, err, want)
		}
		if err != nil && !strings.HasPrefix(err.Error(), "read "+path+": ") {
			t.Errorf("the error does not use the host's name: %v", err)
		}
	}
}

package adopt

import (
	"path/filepath"
	"testing"
)

func TestAFolderThatCannotBeWrittenIsNamed(t *testing.T) {
	root := filepath.Join(t.TempDir(), "gone")
	want := "cannot write agent-up.json in " + root + ": no such file or directory"
	if err := create(root, "{}"); err == nil || err.Error() != want {
		t.Errorf("got %v", err)
	}
}

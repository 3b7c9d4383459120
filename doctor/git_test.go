package doctor

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/berth/berth/internal/berthtest"
)

func TestMain(m *testing.M) {
	berthtest.SeedProperties()
	m.Run()
}

func TestGitReleasesCompareAsNumbers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		major, minor := rapid.IntRange(1, 3).Draw(t, "major"), rapid.IntRange(0, 120).Draw(t, "minor")
		rest := rapid.SampledFrom([]string{"", ".0", ".10", ".0.rc1", ".GIT", ".5 (Apple Git-154)"}).Draw(t, "rest")
		check := judgeGit(fmt.Sprintf("git version %d.%d%s", major, minor, rest))
		if newEnough := major > 2 || major == 2 && minor >= 38; (check.State == OK) != newEnough {
			t.Fatalf("got %+v", check)
		}
	})
}

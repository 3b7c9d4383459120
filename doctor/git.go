package doctor

import (
	"context"
	"fmt"
	"strings"

	"github.com/berth/berth/repos/git"
)

func (e exam) git(ctx context.Context) Check {
	answer, err := git.In("/", e.call, patience).Line(ctx, "version")
	switch {
	case err == nil:
		return judgeGit(answer)
	case outOfTime(ctx):
		return silent("git").withFix("find out why git version hangs")
	}
	return Failed.from(err).withFix("install git %s or later", git.OldestRelease)
}

// judgeGit only warns of an old git, since stacks run without one.
func judgeGit(answer string) Check {
	release := strings.TrimPrefix(answer, "git version ")
	if rank(release) < rank(git.OldestRelease) {
		return Warning.because("git %s is too old for some of berth's git commands, such as merge and pull", release).
			withFix("install git %s or later", git.OldestRelease)
	}
	return OK.because("git %s", release)
}

// rank orders releases by their first two numbers.
func rank(release string) int {
	var major, minor int
	_, _ = fmt.Sscanf(release, "%d.%d", &major, &minor) // What has no number ranks lowest.
	return major*1000 + minor
}

package repos

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/apps"
	"github.com/berth/berth/command"
	"github.com/berth/berth/repos/git"
)

type newWorktreeInput struct {
	Selector
	Branch string `json:"branch" arg:"BRANCH" complete:"branches" jsonschema:"new or existing"`
	startChoice
	Start bool   `json:"start,omitempty" flag:"up" jsonschema:"also start its apps"`
	At    string `json:"at,omitempty" flag:"at" complete:"folders" only:"operator" jsonschema:"its folder; REPOSITORY.worktrees/BRANCH by default"`
}

func (s *Service) createWorktreeCommand() *command.Command {
	return command.New(command.Spec{
		Name: "create_worktree", Shell: "worktrees new", Summary: "Make a worktree for a branch, with the ignored env files",
		Examples: []string{"berth worktrees new fix-login --up", "berth worktrees new hotfix --from origin/main --at ../hotfix"},
		Risk:     command.Write, Audience: command.Anyone, Toolset: command.Git,
		Outlasts: "list_workspaces shows it once it is made, and wait_for_workspace waits for its apps",
	}, inWorktree(s, (*worktree).createWorktree), apps.Show)
}

func (w *worktree) createWorktree(ctx context.Context, in newWorktreeInput) (apps.Workspace, error) {
	if err := CheckBranch(in.Branch); err != nil {
		return apps.Workspace{}, err
	}
	if err := w.checkIdle(ctx); err != nil {
		return apps.Workspace{}, err
	}
	source := apps.RootAround(w.Folder)
	if in.Start {
		if err := w.apps.Admit(ctx, w.call, source); err != nil {
			return apps.Workspace{}, err
		}
	}
	made, err := w.addWorktree(ctx, strings.TrimSpace(in.Branch), in.StartPoint, in.At)
	if err != nil {
		return apps.Workspace{}, err
	}
	root, warnings := made.furnish(ctx, w, strings.TrimPrefix(source, w.Checkout.Root))
	workspace, err := w.apps.Adopt(ctx, root)
	w.call.ActsOn(workspace.ID)
	if err == nil && in.Start {
		workspace, err = w.apps.Start(ctx, w.call, apps.Target{WorkspaceID: workspace.ID})
	}
	if err != nil {
		failure := command.AsError(err)
		return apps.Workspace{}, failure.WithHint("%s", strings.TrimSuffix("the worktree is made, at "+made.Checkout.Root+"; "+failure.Hint, "; "))
	}
	workspace.Warnings = append(warnings, workspace.Warnings...)
	return workspace, nil
}

// addWorktree registers the worktree in the shared turn, and checks out its
// files after it, so that a large checkout holds up nobody.
func (w *worktree) addWorktree(ctx context.Context, branch, startPoint, at string) (*worktree, error) {
	sha, startPoint, err := w.startFor(ctx, branch, startPoint)
	if err != nil {
		return nil, err
	}
	var path string
	err = w.inTurn(ctx, w.sharedTurn(), configuring, func() (err error) {
		if path, err = w.folderFor(ctx, branch, at); err != nil {
			return err
		}
		if sha == "" {
			return w.git.Do(ctx, "worktree", "add", "--quiet", "--no-checkout", "--", path, branch)
		}
		return w.git.Do(ctx, "worktree", "add", "--quiet", "--no-checkout", "--no-track", "-b", branch, "--", path, sha)
	})
	if err != nil {
		return nil, err
	}
	made, err := w.other(ctx, path)
	if err == nil {
		err = made.inTurn(ctx, made.worktreeTurn(), branching, func() error {
			w.call.Progress("checking out " + path)
			return made.git.Do(ctx, "reset", "--quiet", "--hard", "--no-recurse-submodules")
		})
	}
	if err != nil {
		return nil, notUndone(err, w.dropUnused(context.WithoutCancel(ctx), path, branch, sha))
	}
	return made, w.followNamesake(ctx, branch, startPoint)
}

// startFor returns where a new branch starts, and no commit for one that exists.
func (w *worktree) startFor(ctx context.Context, branch, given string) (sha, point string, _ error) {
	existing, err := w.git.Commit(ctx, git.Heads+branch)
	switch {
	case err != nil || existing != "" && given == "":
		return "", "", err
	case existing != "":
		return "", "", command.Errorf(command.Conflict, "the branch %s exists already", branch).WithHint("leave out the start point to check it out, or choose another name")
	case given == "":
		config, err := w.git.Config(ctx)
		if err != nil {
			return "", "", err
		}
		namesake := cmp.Or(config.Remote(branch), "origin") + "/" + branch
		if sha, err := w.git.Commit(ctx, git.Remotes+namesake); sha != "" || err != nil {
			return sha, namesake, err
		}
	}
	sha, err = w.startAt(ctx, given)
	return sha, given, err
}

func (w *worktree) folderFor(ctx context.Context, branch, at string) (string, error) {
	all, err := w.git.Worktrees(ctx)
	if err != nil {
		return "", err
	}
	// Git keeps a deleted worktree's branch and path, and says so only once it has made the new branch.
	deleted := slices.DeleteFunc(all, func(listed git.Worktree) bool { return exists(listed.Path) })
	if i := slices.IndexFunc(deleted, func(listed git.Worktree) bool { return listed.Branch == branch }); i >= 0 {
		return "", missingWorktree(deleted[i].Path)
	}
	wasDeleted := func(path string) bool {
		return slices.ContainsFunc(deleted, func(listed git.Worktree) bool { return listed.Path == path })
	}
	if at != "" {
		path, _ := realPath(w.call.Path(at))
		if exists(path) {
			return "", command.Errorf(command.Conflict, "%s already exists", path).WithHint("choose another folder")
		} else if wasDeleted(path) {
			return "", missingWorktree(path)
		}
		return path, nil
	}
	// Fifty characters fit in a file's name, whatever their size in bytes.
	parent, _ := realPath(w.Path + apps.WorktreesSuffix)
	first := filepath.Join(parent, fmt.Sprintf("%.50s", strings.ReplaceAll(branch, "/", "-")))
	path := first
	for n := 2; exists(path) || wasDeleted(path); n++ {
		path = fmt.Sprintf("%s-%d", first, n)
	}
	// A link, which a clone can bring, may lead anywhere.
	if parent != w.Path+apps.WorktreesSuffix {
		return path, w.checkDestination(ctx, w.call, path)
	}
	return path, nil
}

// dropUnused takes back a worktree whose checkout failed, and its branch if
// that was made for it at sha.
func (w *worktree) dropUnused(ctx context.Context, path, branch, sha string) error {
	if err := os.RemoveAll(path); err != nil {
		return err
	}
	if err := w.unlist(ctx, path); err != nil || sha == "" {
		return err
	}
	return w.git.Do(ctx, "update-ref", "-d", git.Heads+branch, sha)
}

// furnish gives a new worktree its env files, runs the hook that git would
// have, and returns the root of its workspace. below leads there from the top.
func (w *worktree) furnish(ctx context.Context, from *worktree, below string) (root string, warnings []apps.Warning) {
	if root = w.Checkout.Root + below; !isRealFolder(root) {
		root, below = w.Checkout.Root, ""
	}
	if err := copyEnvFiles(ctx, from, w, below); err != nil {
		warnings = append(warnings, apps.Warning{Message: "an env file was not copied: " + err.Error()})
	}
	sha, err := w.git.Commit(ctx, "HEAD")
	if err == nil {
		err = w.git.DoWithHooks(ctx, "hook", "run", "--ignore-missing", "post-checkout", "--", strings.Repeat("0", len(sha)), sha, "1")
	}
	if err != nil {
		warnings = append(warnings, apps.Warning{Message: err.Error()})
	}
	return root, warnings
}

func isRealFolder(path string) bool {
	_, existing := realPath(path)
	return existing == path
}

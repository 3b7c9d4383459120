package main

import (
	"fmt"
	"os"

	"github.com/berth/berth/repos"
)

func repositoryEntries() []entry {
	other := func(s *state) arguments { return arguments{"path": s.initRepository("other")} }
	open := func(s *state) repos.Repository { return decode[repos.Repository](s.do("open-repository", other(s))) }
	forget := func(names ...string) func(*state) {
		return func(s *state) {
			for _, name := range names {
				s.do("forget_repository", arguments{"path": s.path(name)})
				check(os.RemoveAll(s.path(name)))
			}
		}
	}
	clone := func(s *state, name string) arguments {
		return arguments{"url": s.gitDaemon() + name + ".git", "path": s.path(name)}
	}
	return []entry{
		{name: "list-repositories", want: "shop", grows: true},
		{name: "list-tabs", want: "shop", grows: true},
		{name: "open-repository", prepare: other, undo: forget("other")},
		{name: "select-repository"},
		{name: "select-tab", prepare: func(s *state) arguments {
			return arguments{"tabId": decode[struct{ Tabs []repos.Tab }](s.do("list-tabs", nil)).Tabs[0].ID}
		}},
		{name: "close-tab", undo: forget("other"), prepare: func(s *state) arguments { return arguments{"tabId": fmt.Sprint("tab-", open(s).ID)} }},
		{name: "forget_repository", prepare: func(s *state) arguments { return arguments{"path": open(s).Path} }},
		{name: "allow_in_repository", args: arguments{"grant": "merge-all"}, undo: step("allow_in_repository", arguments{"grant": "merge-all", "revoke": true})},
		{name: "clone", undo: forget("docs"), prepare: func(s *state) arguments { return clone(s, "docs") }},
		{name: "clone-batch", undo: forget("docs", "site"), prepare: func(s *state) arguments {
			docs, site := clone(s, "docs"), clone(s, "site")
			return arguments{"items": []arguments{docs, site}, "urls": []string{docs["url"].(string), site["url"].(string)}}
		}},
	}
}

// What reaches origin grows, because git itself goes through every branch then.
func gitEntries() []entry {
	lastBranch := func(s *state) arguments { return arguments{"branch": s.branches[len(s.branches)-1]} }
	spare := func(s *state) arguments {
		return arguments{"workspaceId": s.focused().RepositoryPath + ".worktrees/spare"}
	}
	return []entry{
		{name: "get-status", want: `"changedFiles":3`},
		{name: "get-diff", want: "@@"},
		{name: "list-branches", want: "origin/main", grows: true},
		{name: "get-automation-status"},
		{name: "set_automation", args: arguments{"setting": "autoPullInterval", "value": "20"}},
		{name: "commit", args: arguments{"summary": "Change three files"}, prepare: first((*state).edit), undo: (*state).resetToUpstream},
		{name: "fetch", grows: true, prepare: first((*state).advanceOrigin), undo: (*state).resetToUpstream},
		{name: "pull", grows: true, prepare: first((*state).advanceOrigin)},
		{name: "push", grows: true, prepare: first(func(s *state) {
			s.edit()
			s.git(s.focus(), "commit", "--quiet", "--all", "--message", s.sentence())
		})},
		{name: "run-automation", grows: true, args: arguments{"action": "commit-and-push"}, prepare: first((*state).edit)},
		{name: "create-branch", args: arguments{"name": "fresh"}, undo: func(s *state) {
			s.git(s.focus(), "switch", "--quiet", s.branches[0])
			s.git(s.focus(), "branch", "--quiet", "--delete", "fresh")
		}},
		{name: "merge-branch", prepare: lastBranch, undo: (*state).resetToUpstream},
		{name: "create_worktree", args: arguments{"branch": "spare"}, undo: func(s *state) { s.do("remove_worktree", spare(s)) }},
		{name: "remove_worktree", prepare: func(s *state) arguments {
			s.do("create_worktree", arguments{"branch": "spare", "start": true})
			return spare(s)
		}},
	}
}

// published is a function's own command, which is in no registry until it is added.
const published = "github_api_prs"

func gitHubEntries() []entry {
	const answered = `"status":200`
	maria, omar := arguments{"login": "maria"}, arguments{"login": "omar"}
	review := func(s *state) arguments { return arguments{"reviewId": s.reviewID} }
	newReview := func(s *state) arguments { return arguments{"reviewId": s.propose()} }
	spare := arguments{"name": spareFunction()["name"]}
	return []entry{
		{name: "list-accounts", want: "maria"},
		{name: "search_operations", args: arguments{"words": []string{"pull", "review"}}, want: "pulls/"},
		{name: "list-api-functions", want: "prs", grows: true},
		{name: "show_function", args: arguments{"name": "prs"}},
		{name: "list_reviews", want: "pending", grows: true},
		{name: "show_review", prepare: review},
		{name: "get-review", prepare: review, want: "pending"},
		{name: published, args: arguments{"per_page": 10}, want: answered},
		{name: "invoke-api-function", args: arguments{"name": "prs", "arguments": arguments{"per_page": 10}}, want: answered},
		{name: "trigger-workflow", args: arguments{"workflowId": 161335, "ref": "main", "inputs": arguments{"target": "staging"}}},
		{name: "approve_review", prepare: newReview, terminal: true, want: "approved"},
		{name: "reject_review", prepare: newReview},
		{name: "add_function", grows: true, args: spareFunction(), prepare: first(step("remove_function", spare))},
		{name: "remove_function", grows: true, args: spare, undo: step("add_function", spareFunction())},
		{name: "add_account", prepare: func(s *state) arguments { return s.account("omar") }, undo: step("remove_account", omar)},
		{name: "use_account", args: maria},
		{name: "confirm_account", args: maria},
		{name: "remove_account", args: omar, prepare: first(func(s *state) { s.do("add_account", s.account("omar")) })},
	}
}

func hostEntries() []entry {
	named, host := arguments{"name": "spare"}, arguments{"name": "spare", "address": "deploy@127.0.0.1:1"}
	return []entry{
		{name: "list-ssh-hosts", want: "127.0.0.1", grows: true},
		{name: "add_ssh_host", args: host, undo: step("remove_ssh_host", named)},
		{name: "remove_ssh_host", args: named, prepare: first(step("add_ssh_host", host))},
		{name: "test_ssh_host", args: arguments{"name": "lab"}, prepare: first(func(s *state) { s.sshHost() })},
		{name: "clone-to-ssh", undo: func(s *state) { check(os.RemoveAll(s.path("deployed"))) }, prepare: func(s *state) arguments {
			return arguments{"hostId": s.sshHost(), "url": s.gitDaemon() + "docs.git", "path": s.path("deployed")}
		}},
	}
}

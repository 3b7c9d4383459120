package repos

import (
	"context"
	"errors"
	"fmt"

	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
)

// Tabs are the open repositories. The active one is the selected repository.
type Tabs struct {
	Tabs        []Tab   `json:"tabs"`
	ActiveTabID *string `json:"activeTabId"`
}

// Tab is an open repository.
type Tab struct {
	ID             string `json:"id"`
	RepositoryID   int64  `json:"repositoryId"`
	RepositoryPath string `json:"repositoryPath"`
}

type tabInput struct {
	TabID string `json:"tabId" arg:"TAB" complete:"tabs" jsonschema:"its id"`
}

type selectedTab struct {
	Selected     string `json:"selected"`
	RepositoryID int64  `json:"repositoryId"`
}

type closedTab struct {
	Closed      string  `json:"closed"`
	ActiveTabID *string `json:"activeTabId"`
}

func tabID(stored db.Repository) string { return fmt.Sprintf("tab-%d", stored.ID) }

func (s *Service) listTabsCommand() *command.Command {
	return command.New(command.Spec{
		Name: "list-tabs", Shell: "tabs list", Summary: "List the open repositories",
		Examples: []string{"berth tabs list"},
		Risk:     command.Read, Audience: command.Anyone, Toolset: command.Git,
	}, func(ctx context.Context, call *command.Call, _ struct{}) (Tabs, error) {
		open, err := s.store.Tabs(ctx, call.Profile)
		if err != nil {
			return Tabs{}, err
		}
		tabs := Tabs{Tabs: make([]Tab, len(open))}
		for i, stored := range open {
			tabs.Tabs[i] = Tab{tabID(stored), stored.ID, stored.Path}
		}
		tabs.ActiveTabID, err = s.activeTab(ctx, call)
		return tabs, err
	}, showTabs)
}

func (s *Service) selectTabCommand() *command.Command {
	return command.New(command.Spec{
		Name: "select-tab", Shell: "tabs select", Summary: "Select a tab's repository",
		Examples: []string{"berth tabs select tab-2"},
		Risk:     command.Write, Audience: command.Anyone, Toolset: command.Git,
	}, func(ctx context.Context, call *command.Call, in tabInput) (selectedTab, error) {
		id, err := s.behindTab(ctx, call, in.TabID)
		if err != nil {
			return selectedTab{}, err
		}
		return selectedTab{in.TabID, id}, s.store.SelectRepository(ctx, id)
	}, func(v *command.View, tab selectedTab) { v.Say("Selected %s.", tab.Selected) })
}

func (s *Service) closeTabCommand() *command.Command {
	return command.New(command.Spec{
		Name: "close-tab", Shell: "tabs close", Summary: "Close a tab; its repository stays registered",
		Examples: []string{"berth tabs close tab-2"},
		Risk:     command.Write, Audience: command.Anyone, Toolset: command.Git,
	}, func(ctx context.Context, call *command.Call, in tabInput) (closedTab, error) {
		id, err := s.behindTab(ctx, call, in.TabID)
		if err != nil {
			return closedTab{}, err
		}
		if err := s.store.CloseTab(ctx, id); err != nil {
			return closedTab{}, err
		}
		active, err := s.activeTab(ctx, call)
		return closedTab{in.TabID, active}, err
	}, func(v *command.View, tab closedTab) { v.Say("Closed %s.", tab.Closed) })
}

// behindTab returns the id of a tab's repository.
func (s *Service) behindTab(ctx context.Context, call *command.Call, tab string) (int64, error) {
	open, err := s.store.Tabs(ctx, call.Profile)
	if err != nil {
		return 0, err
	}
	for _, stored := range open {
		if tabID(stored) == tab {
			return stored.ID, nil
		}
	}
	return 0, command.Errorf(command.NotFound, "no tab has the id %.100q", tab).WithHint("berth tabs list shows the tabs")
}

func (s *Service) activeTab(ctx context.Context, call *command.Call) (*string, error) {
	selected, err := s.store.SelectedRepository(ctx, call.Profile)
	if errors.Is(err, db.ErrNotFound) {
		return nil, nil
	}
	return new(tabID(selected)), err
}

func showTabs(v *command.View, tabs Tabs) {
	if tabs.ActiveTabID == nil {
		v.Say("No repository is open. berth repos open opens one.")
		return
	}
	v.Table("TAB", "REPOSITORY", "")
	for _, tab := range tabs.Tabs {
		remark := ""
		if tab.ID == *tabs.ActiveTabID {
			remark = "active"
		}
		v.Row(command.Strong.Of(tab.ID), command.Plain.Of(tab.RepositoryPath), command.Good.Of(remark))
	}
}

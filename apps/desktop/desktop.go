// Package desktop is the commands that see and drive desktop apps.
//
// The supervisor only says where an app's display is. Each command connects to
// it from the caller's own process.
package desktop

import (
	"github.com/berth/berth/apps"
	"github.com/berth/berth/command"
)

// Route is the stem of the resource routes.
const Route = "/api/desktop-applications/{workspaceId}/{application}"

// Service holds what the commands need.
type Service struct {
	apps  *apps.Service
	links links
}

// New returns the service for these workspaces.
func New(workspaces *apps.Service) *Service {
	return &Service{apps: workspaces, links: links{byApp: map[linkKey]link{}}}
}

// Commands lists the commands, in the order in which help shows them.
func (s *Service) Commands() []*command.Command {
	return []*command.Command{
		s.statusCommand(), s.inspectCommand(), s.screenshotCommand(),
		s.clickCommand(), s.fillCommand(), s.pressCommand(), s.scrollCommand(), s.dragCommand(),
		s.waitCommand(),
	}
}

// tool completes a spec with what all of these commands share.
func tool(verb string, risk command.Risk, spec command.Spec) command.Spec {
	spec.Name, spec.Shell = "desktop_"+verb, "desktop "+verb
	spec.Risk, spec.Audience, spec.Toolset = risk, command.Anyone, command.Browser
	return spec
}

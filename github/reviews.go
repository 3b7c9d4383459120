package github

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/github/api"
	"github.com/berth/berth/github/function"
)

type reviewInput struct {
	ID string `json:"reviewId" arg:"ID" complete:"reviews" jsonschema:"the review's id"`
}

func (s *Service) getReviewCommand() *command.Command {
	return command.New(command.Spec{
		Name: "get-review", Shell: "reviews status", Summary: "Get a review's state, and GitHub's response",
		Examples: []string{"berth reviews status 3f9c0a1b2d4e5f60"},
		Risk:     command.Read, Audience: command.Anyone, Toolset: command.Git,
	}, func(ctx context.Context, call *command.Call, in reviewInput) (Outcome, error) {
		review, err := s.review(ctx, call, in.ID)
		return review.Outcome, err
	}, showOutcome)
}

func (s *Service) showReviewCommand() *command.Command {
	return command.New(command.Spec{
		Name: "show_review", Shell: "reviews show", Summary: "Show a request exactly as it will be sent",
		Description: "Only the token's header is left out.",
		Examples:    []string{"berth reviews show 3f9c0a1b2d4e5f60"},
		Risk:        command.Read,
	}, func(ctx context.Context, call *command.Call, in reviewInput) (Review, error) {
		// A mask would hide part of what is sent. No credential was stored.
		call.Reveal()
		return s.review(ctx, call, in.ID)
	}, func(v *command.View, review Review) {
		v.Say("%s\n\n%s\n", review.heading(), requestText(review.Request))
		showOutcome(v, review.Outcome)
	})
}

type listReviewsInput struct {
	All bool `json:"all,omitempty" flag:"all" jsonschema:"include those that are no longer pending"`
}

func (s *Service) listReviewsCommand() *command.Command {
	return command.New(command.Spec{
		Name: "list_reviews", Shell: "reviews list", Summary: "List the writes that wait for you",
		Examples: []string{"berth reviews list"},
		Risk:     command.Read,
	}, s.listReviews, showReviews)
}

// listReviews leaves out requests and responses, which would not fit in one reply.
func (s *Service) listReviews(ctx context.Context, call *command.Call, in listReviewsInput) ([]Review, error) {
	find := s.store.PendingReviews
	if in.All {
		find = s.store.Reviews
	}
	all, err := find(ctx, call.Profile)
	list := []Review{}
	for _, stored := range all {
		review, err := s.read(ctx, call, stored)
		if err != nil {
			return nil, err
		}
		review.Order, review.Response, review.Error = function.Order{}, nil, ""
		list = append(list, review)
	}
	return list, err
}

func showReviews(v *command.View, list []Review) {
	if len(list) == 0 {
		v.Aside(command.Plain.Of("No reviews."))
		return
	}
	v.Table("ID", "STATE", "FUNCTION", "RISK", "REPOSITORY", "ASKED")
	for _, r := range list {
		v.Row(command.Strong.Of(r.ID), stateText(r.State), command.Plain.Of(r.Function), riskText(r.Risk),
			scopeText(r.Binding.RemoteFullName, r.BeyondRepository), command.Faint.Of(r.CreatedAt.Local().Format(time.DateTime)))
	}
}

func (r Review) heading() string {
	return fmt.Sprintf("%s (%s), a %s call on %s, by %s", r.Function, r.OperationID, r.Risk, scopeText(r.Binding.RemoteFullName, r.BeyondRepository).Value, r.Login)
}

func requestText(request api.Request) string {
	lines := []string{request.Method + " " + request.URL}
	for _, name := range slices.Sorted(maps.Keys(request.Headers)) {
		lines = append(lines, name+": "+request.Headers[name])
	}
	if request.Body != "" {
		lines = append(lines, "", request.Body)
	}
	return strings.Join(lines, "\n")
}

func stateText(state db.ReviewState) command.Text {
	tones := map[db.ReviewState]command.Tone{
		db.ReviewPending: command.Caution, db.ReviewApproved: command.Good, db.ReviewFailed: command.Bad, db.ReviewUnknown: command.Bad,
	}
	return tones[state].Of(string(state))
}

func showOutcome(v *command.View, outcome Outcome) {
	v.Line(command.Plain.Of("Review "+outcome.ID+": "), stateText(outcome.State))
	if outcome.Error != "" {
		v.Say("%s", outcome.Error)
	} else if outcome.Response != nil {
		showResponse(v, outcome.Response)
	}
}

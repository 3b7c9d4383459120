package github

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/github/api"
	"github.com/berth/berth/github/function"
	"github.com/berth/berth/home"
)

// Proposal is a write that has not been sent.
type Proposal struct {
	Function string `json:"function"`
	// FunctionID tells the function from a later one of the same name.
	FunctionID       string           `json:"functionId"`
	Fingerprint      string           `json:"fingerprint"`
	OperationID      string           `json:"operationId"`
	Risk             command.Risk     `json:"risk"`
	BeyondRepository bool             `json:"beyondRepository"`
	Binding          function.Binding `json:"binding"`
	Login            string           `json:"login"`
	function.Order
}

func proposalOf(f *function.Function, login string, order function.Order) Proposal {
	return Proposal{f.Name, f.ID, f.Fingerprint, f.Template.OperationID, f.Risk, f.Beyond, f.Binding, login, order}
}

// Outcome is how far a review has come, which is all that an agent learns of it.
type Outcome struct {
	ID       string         `json:"id"`
	State    db.ReviewState `json:"state"`
	Response *api.Response  `json:"response"`
	// Error says why the state is failed or unknown.
	Error string `json:"error,omitempty"`
}

// Review is a review as the operator sees it.
type Review struct {
	Outcome
	Proposal
	CreatedAt time.Time `json:"createdAt"`
	ExpiresAt time.Time `json:"expiresAt"`
}

type reviewDetails struct {
	ReviewID string `json:"reviewId"`
}

// propose stores a write, and returns the error that says so.
func (s *Service) propose(ctx context.Context, call *command.Call, proposal Proposal) error {
	text, err := command.Encode(proposal)
	if err != nil {
		return err
	}
	id, err := s.store.Propose(ctx, call.Profile, newID(), string(text), time.Now())
	if errors.Is(err, db.ErrTooManyReviews) {
		return command.Errorf(command.QueueFull, "%d reviews are pending already", db.MaxPendingReviews).WithHint("the operator must approve or reject some first")
	} else if err != nil {
		return err
	}
	return command.Errorf(command.ReviewRequired, "%s was not sent, and waits for the operator as review %s", proposal.Function, id).
		WithHint("the operator can run berth reviews approve %s; get-review gives the outcome", id).WithDetails(reviewDetails{id})
}

// sendLock is held while a review's request is on its way. Its stored state is
// unknown by then, so that a crash leaves nothing to put right.
func (s *Service) sendLock(id string) string { return s.home.Turn("review " + id) }

func (s *Service) review(ctx context.Context, call *command.Call, id string) (Review, error) {
	stored, err := s.store.Review(ctx, call.Profile, id)
	if errors.Is(err, db.ErrNotFound) {
		return Review{}, command.Errorf(command.NotFound, "no review has the id %.100q", id).WithHint("berth reviews list --all shows the reviews")
	} else if err != nil {
		return Review{}, err
	}
	return s.read(ctx, call, stored)
}

// read tells a send that is under way, and so still pending, from one that was cut short.
func (s *Service) read(ctx context.Context, call *command.Call, stored db.Review) (Review, error) {
	if stored.State == db.ReviewUnknown {
		lock, err := home.Lock(s.sendLock(stored.ID), home.TryShared)
		if err == nil {
			defer lock.Close()
			stored, err = s.store.Review(ctx, call.Profile, stored.ID) // It may have ended meanwhile.
		}
		if errors.Is(err, home.ErrLocked) {
			stored.State = db.ReviewPending
		} else if err != nil {
			return Review{}, err
		}
	}
	review := Review{CreatedAt: time.UnixMilli(stored.Created).UTC(), ExpiresAt: time.UnixMilli(stored.Expires).UTC()}
	if err := errors.Join(json.Unmarshal([]byte(stored.Proposal), &review.Proposal), json.Unmarshal([]byte(stored.Outcome), &review.Outcome)); err != nil {
		review.Error = fmt.Sprintf("the review is damaged: %v", err)
	}
	review.ID, review.State = stored.ID, stored.State
	if review.State == db.ReviewUnknown && review.Error == "" {
		review.Error = "berth was stopped during the send, so the request may or may not have taken effect"
	}
	return review, nil
}

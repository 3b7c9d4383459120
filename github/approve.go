package github

import (
	"context"
	"errors"
	"os"
	"reflect"

	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/github/accounts"
	"github.com/berth/berth/github/api"
	"github.com/berth/berth/github/function"
	"github.com/berth/berth/home"
)

// longestError bounds the message that is stored with a review.
const longestError = 2000

func (s *Service) approveCommand() *command.Command {
	return command.New(command.Spec{
		Name: "approve_review", Shell: "reviews approve", Summary: "Send a pending request, once",
		Description: "It needs a terminal, where it shows the request and asks first.",
		Examples:    []string{"berth reviews approve 3f9c0a1b2d4e5f60"},
		Risk:        command.Destructive,
	}, s.approve, showOutcome)
}

func (s *Service) approve(ctx context.Context, call *command.Call, in reviewInput) (Outcome, error) {
	if !call.Attended() {
		return Outcome{}, command.Errorf(command.Forbidden, "approving needs a terminal").WithHint("a person must run this, or use the dashboard")
	}
	review, err := s.review(ctx, call, in.ID)
	if err != nil {
		return Outcome{}, err
	}
	if !call.Present {
		if err := s.askToSend(ctx, call, review); err != nil {
			return Outcome{}, err
		}
	}
	account, err := s.recheck(ctx, call, review)
	if err != nil {
		return Outcome{}, err
	}
	session, err := s.Accounts.Open(ctx, call, account)
	if err != nil {
		return Outcome{}, err
	}
	return s.sendOnce(ctx, call, session, review)
}

// askToSend spares the person a question about a request that could not be sent.
func (s *Service) askToSend(ctx context.Context, call *command.Call, review Review) error {
	if _, err := s.recheck(ctx, call, review); err != nil {
		return err
	}
	if yes, err := call.Confirm(ctx, review.heading()+"\n\n"+requestText(review.Request)+"\n\nSend it?"); yes || err != nil {
		return err
	}
	return command.Errorf(command.PreconditionFailed, "review %s was not approved", review.ID).WithHint("berth reviews reject %s ends it", review.ID)
}

// recheck returns a pending review's account, if its function and its binding
// would still make the very same request.
func (s *Service) recheck(ctx context.Context, call *command.Call, review Review) (_ db.Account, err error) {
	if review.State != db.ReviewPending {
		return db.Account{}, notPending(review)
	}
	var f *function.Function
	if review.FunctionID == workflowName {
		f, err = dispatcher(review.Binding)
	} else if f, err = s.find(ctx, call, review.Function); err != nil && command.AsError(err).Code == command.NotFound {
		err = command.Errorf(command.BindingChanged, "the function %s has been removed", review.Function).WithHint("berth reviews reject %s ends the review", review.ID)
	}
	if err != nil {
		return db.Account{}, err
	}
	order, err := f.Order(review.Arguments)
	order.Arguments = review.Arguments // Storing them changed their spacing.
	if err != nil || !reflect.DeepEqual(proposalOf(f, review.Login, order), review.Proposal) {
		return db.Account{}, command.Errorf(command.BindingChanged, "the function %s, or the stored request, has changed", review.Function).
			WithHint("berth reviews reject %s ends the review", review.ID)
	}
	return s.rebind(ctx, call, f.Binding)
}

func (s *Service) sendOnce(ctx context.Context, call *command.Call, session *accounts.Session, review Review) (Outcome, error) {
	lock, err := home.Lock(s.sendLock(review.ID), home.Exclusive)
	if err != nil {
		return Outcome{}, err
	}
	defer lock.Close()
	if err := s.store.Decide(ctx, review.ID, db.ReviewUnknown); err != nil {
		lock.Close() // Or the review would seem to be on its way.
		return Outcome{}, s.undecided(ctx, call, review.ID, err)
	}
	defer os.Remove(lock.Name()) // It has left pending, so nobody can send it under a new lock.

	outcome := Outcome{ID: review.ID, State: db.ReviewApproved}
	if outcome.Response, err = session.Send(ctx, review.Request, review.Risk); err != nil {
		outcome.State = db.ReviewFailed
		if errors.Is(err, api.ErrUnanswered) {
			outcome.State = db.ReviewUnknown
		}
		failure := command.AsError(err)
		outcome.Error, failure.Retryable = command.Clip(call.Scrub(failure.Message), longestError), false
	}
	text, unsaved := command.Encode(outcome)
	if unsaved == nil {
		unsaved = s.store.Settle(context.WithoutCancel(ctx), review.ID, outcome.State, string(call.ScrubJSON(text)))
	}
	if err == nil && unsaved != nil {
		err = command.Errorf(command.CommandFailed, "the request was sent and succeeded, but its review stays unknown: %v", unsaved)
	}
	return outcome, err
}

func (s *Service) rejectCommand() *command.Command {
	return command.New(command.Spec{
		Name: "reject_review", Shell: "reviews reject", Summary: "Refuse a pending request",
		Examples: []string{"berth reviews reject 3f9c0a1b2d4e5f60"},
		Risk:     command.Write,
	}, func(ctx context.Context, call *command.Call, in reviewInput) (Outcome, error) {
		if _, err := s.review(ctx, call, in.ID); err != nil {
			return Outcome{}, err
		}
		return Outcome{ID: in.ID, State: db.ReviewRejected}, s.undecided(ctx, call, in.ID, s.store.Decide(ctx, in.ID, db.ReviewRejected))
	}, showOutcome)
}

// undecided explains an error of db.Decide.
func (s *Service) undecided(ctx context.Context, call *command.Call, id string, err error) error {
	if !errors.Is(err, db.ErrNotFound) {
		return err
	}
	review, err := s.review(ctx, call, id)
	if err != nil {
		return err
	}
	return notPending(review)
}

func notPending(review Review) error {
	if review.State == db.ReviewPending {
		return command.Errorf(command.Conflict, "review %s is being sent", review.ID)
	}
	return command.Errorf(command.Conflict, "review %s is not pending, but %s", review.ID, review.State).WithHint("a new call makes a new review")
}

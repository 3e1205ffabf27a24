package core

import (
	"maps"
	"time"

	"github.com/bobbin-project/bobbin/internal/core/limit"
)

// askInterval is how often a question is repeated while its answer matters.
const askInterval = 10 * time.Second

// Topic is what a question asks.
type Topic int

// The topics.
const (
	// HasOutput asks the NM whose pages are at the subject's host:port whether it keeps
	// shuffle output or logs for any application.
	HasOutput Topic = iota
	// HasAttemptLeft asks whether the application with the subject's ID would get another
	// AM if its present one were stopped.
	HasAttemptLeft
	// IsExcluded asks whether the RM refuses NMs on the subject's host.
	IsExcluded
	// IsDead asks whether connections to the NM's pages at the subject's host:port are
	// refused. A host that does not answer leaves that unknown.
	IsDead
	// Blacklist asks whether the application with the subject's ID has one.
	Blacklist
	// Queues asks for the RM's queues, and has no subject.
	Queues
)

// Question is something that the core must know before it acts, and that is too costly to
// learn of every node or application in each estimate.
type Question struct {
	Topic   Topic
	Subject string
}

// Verdict is the core of an answer.
type Verdict int

// The verdicts.
const (
	unanswered Verdict = iota
	Unknown            // The question could not be settled.
	Yes
	No
)

// VerdictOf returns Yes or No.
func VerdictOf(yes bool) Verdict {
	if yes {
		return Yes
	}
	return No
}

// Answer is the reply to a question of a plan.
type Answer struct {
	Verdict   Verdict
	Container string   // For HasAttemptLeft it is the ID of the present AM's container.
	Places    []string // For Blacklist they are its hosts and racks.
	Queues    limit.Queues
}

// questions are those that are still of interest. An answer is kept only while each round
// asks for it, so it is never from an earlier occasion.
type questions struct {
	open map[Question]*inquiry
	out  *outbox
}

type inquiry struct {
	Answer
	askedAt time.Time
	wanted  bool // This round has asked.
}

// Answer takes the answer to a question. One that is of no more interest is dropped.
func (c *Core) Answer(q Question, answer Answer) {
	if open := c.questions.open[q]; open != nil {
		open.Answer = answer
	}
}

// latest returns the last answer, if there has been one.
func (qs *questions) latest(q Question) Answer {
	if open := qs.open[q]; open != nil {
		return open.Answer
	}
	return Answer{}
}

// ask returns the last answer, and asks again if the last time was at least interval ago.
func (qs *questions) ask(now time.Time, q Question, interval time.Duration) Answer {
	open := qs.open[q]
	if open == nil {
		open = &inquiry{}
		qs.open[q] = open
	}
	if open.wanted = true; now.Sub(open.askedAt) >= interval {
		open.askedAt, qs.out.Questions = now, append(qs.out.Questions, q)
	}
	return open.Answer
}

// dropUnwanted ends a round, and forgets the questions that it had no use for.
func (qs *questions) dropUnwanted() {
	maps.DeleteFunc(qs.open, func(_ Question, open *inquiry) bool { return !open.wanted })
	for _, open := range qs.open {
		open.wanted = false
	}
}

package review

import (
	"slices"

	"wavegate/review/internal/contract"
	"wavegate/review/internal/input"
	"wavegate/review/internal/policy"
	"wavegate/review/internal/report"
)

type (
	// File is an issue, a policy or a report: its name, for messages, and its bytes.
	File = input.File
	// Contract is what an issue asks for.
	Contract = contract.Contract
	// ContractCriterion is one thing that an issue says must hold.
	ContractCriterion = contract.Criterion
)

// ReadIssue shows how an issue is read. If that is unclear, the error is a gitops.InputError.
func ReadIssue(issue File, labels []string) (Contract, error) { return contract.Parse(issue, labels) }

// CheckIssueFile returns a gitops.InputError if a file that was given as an issue is empty.
func CheckIssueFile(file File) error { return contract.CheckGiven(file) }

// Difference lists what a contract has lost, as "- …", and gained, as "+ …", since it was locked.
func Difference(locked, now Contract) (lines []string) { return contract.Difference(locked, now) }

// CheckPolicy returns a gitops.InputError if the file is not a valid policy.
func CheckPolicy(file File) error {
	_, err := policy.Parse(file)
	return err
}

// Account is what a worker's report says for whoever takes over from it.
type Account struct {
	Outcome   string
	Decisions []string // its judgment calls and deviations
	NextSteps []string
	// Blocked says that the worker gave up, and Reason, which may be empty, why.
	Blocked bool
	Reason  string
}

// ReadReport returns a gitops.InputError if the file is not a report.
func ReadReport(file File) (Account, error) {
	r, err := report.Parse(file)
	if err != nil {
		return Account{}, err
	}
	account := Account{
		Outcome: string(r.Outcome), Decisions: slices.Clone(r.JudgmentCalls), NextSteps: r.NextSteps,
		Blocked: r.Blocked, Reason: r.Reason,
	}
	for _, d := range r.Deviations {
		account.Decisions = append(account.Decisions, "A deviation ("+string(d.Class)+") in "+string(d.Path)+": "+string(d.Why))
	}
	return account, nil
}

package awsapi

import (
	"errors"
	"strings"

	"github.com/shoal-iac/shoal/internal/base/wait"
)

// codeOfEC2 is empty for an error that is not an answer. EC2's errors have no types.
func codeOfEC2(err error) string {
	type coded interface {
		error
		ErrorCode() string
	}
	if answer, is := errors.AsType[coded](err); is {
		return answer.ErrorCode()
	}
	return ""
}

// isNotFound knows EC2's errors for an ID that does not exist.
func isNotFound(err error) bool { return strings.HasSuffix(codeOfEC2(err), ".NotFound") }

func isDenied(err error) bool { return codeOfEC2(err) == "UnauthorizedOperation" }

// deniedForGood ends a wait that lacks a permission.
func deniedForGood(err error) error {
	if isDenied(err) {
		return wait.Permanent(err)
	}
	return err
}

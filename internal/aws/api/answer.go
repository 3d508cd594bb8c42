package api

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
)

// checkAnswers refuses a successful answer that is not the operation's own, such as a proxy's page.
// The SDK reads an empty body as a list with nothing in it.
func checkAnswers(stack *middleware.Stack) error {
	check := func(ctx context.Context, in middleware.DeserializeInput, next middleware.DeserializeHandler) (middleware.DeserializeOutput, middleware.Metadata, error) {
		out, metadata, err := next.HandleDeserialize(ctx, in)
		response, isHTTP := out.RawResponse.(*smithyhttp.Response)
		if err != nil || !isHTTP || response.StatusCode != http.StatusOK {
			return out, metadata, err
		}
		body, err := io.ReadAll(response.Body)
		_ = response.Body.Close()
		response.Body = io.NopCloser(bytes.NewReader(body))
		if root := "<" + middleware.GetOperationName(ctx) + "Response"; err == nil && !bytes.Contains(body, []byte(root)) {
			err = errors.New("the answer did not come from AWS")
		}
		if err != nil {
			return out, metadata, &smithy.DeserializationError{Err: err}
		}
		return out, metadata, nil
	}
	return stack.Deserialize.Add(middleware.DeserializeMiddlewareFunc("CheckAnswer", check), middleware.After)
}

// watchReads tells wait.Reading of each read, with all its retries.
func watchReads(stack *middleware.Stack) error {
	if !strings.HasPrefix(stack.ID(), "Describe") {
		return nil
	}
	watch := func(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error) {
		end := wait.Reading(ctx, stack.ID())
		out, metadata, err := next.HandleInitialize(ctx, in)
		end(err == nil || IsRefused(err))
		return out, metadata, err
	}
	return stack.Initialize.Add(middleware.InitializeMiddlewareFunc("WatchRead", watch), middleware.Before)
}

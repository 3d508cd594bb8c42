package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"
	"github.com/tidwall/gjson"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
)

// maxPages stops a list whose pages never end.
const maxPages = 10_000

func (c *Client) url(path string) string {
	return strings.TrimSuffix(c.endpoint, "/") + (&url.URL{Path: path}).EscapedPath() + "?api-version=" + c.Config.apiVersion()
}

// get reads one URL. Its errors name what could not be read.
// Documents travel as raw JSON, because the SDK's models drop the fields they do not know.
func get[T any](ctx context.Context, client *Client, target string) (T, error) {
	var answer T
	end := wait.Reading(ctx, subjectOf(target))
	req, err := runtime.NewRequest(ctx, http.MethodGet, target)
	if err == nil {
		err = fetchJSON(client.pipeline, req, &answer)
	}
	failure, refused := errors.AsType[*Error](err)
	end(err == nil || (refused && failure.Status < http.StatusInternalServerError))
	return answer, failedRead(target, err)
}

// groupsLoadBalancers matches the read of a resource group's load balancers, or of one of them. Each resource starts with such a read.
var groupsLoadBalancers = regexp.MustCompile(`(?i)/resourceGroups/[^/]+/providers/Microsoft\.Network/loadBalancers\b`)

// deletedGroupAdvice is needed because Azure tells only those who may read a resource group that it is gone.
const deletedGroupAdvice = " Azure also gives this answer if the resource group is deleted and your role was assigned on that group. " +
	"This happens with the node resource group of an AKS cluster. " +
	"In that case, assign the role for plans on the subscription, and run the command again. " +
	"Or remove the resource with `terraform state rm`."

func failedRead(target string, err error) error {
	if err == nil {
		return nil
	}
	var advice string
	if HasCode(err, "AuthorizationFailed") && groupsLoadBalancers.MatchString(target) {
		advice = deletedGroupAdvice
	}
	return fmt.Errorf("reading %s: %w%s", subjectOf(target), err, advice)
}

// subjectOf names what a URL reads.
func subjectOf(target string) string {
	withoutQuery, _, _ := strings.Cut(target, "?")
	if _, below, found := strings.Cut(withoutQuery, "/providers/"); found {
		return below
	}
	return withoutQuery
}

// parseAnswer reads one object. One without an ID is no object of Azure's, whatever else it has.
func parseAnswer[T any](target string, raw json.RawMessage, parse func(json.RawMessage) (T, error)) (T, error) {
	parsed, err := parse(raw)
	if err == nil && gjson.GetBytes(raw, "id").Str == "" {
		err = errors.New("an object has no ID")
	}
	if err != nil {
		return parsed, failedRead(target, fmt.Errorf("%w: %w", errBadAnswer, err))
	}
	return parsed, nil
}

// list reads every page of a collection.
func list[T any](ctx context.Context, client *Client, collection string, parse func(json.RawMessage) (T, error)) ([]T, error) {
	type page struct {
		Value    []json.RawMessage `json:"value"`
		NextLink string            `json:"nextLink"`
	}
	var all []T
	target := client.url(collection)
	for range maxPages {
		next, err := get[page](ctx, client, target)
		if NotFound(err) && !HasCode(err, "ResourceGroupNotFound") {
			// A list that exists is empty at worst, and nobody may take this for the word that an object is gone.
			return nil, fmt.Errorf("%w: %s", errBadAnswer, err.Error())
		}
		if err != nil {
			return nil, err
		}
		if next.Value == nil {
			return nil, failedRead(target, fmt.Errorf("%w: it has no list", errBadAnswer))
		}
		for _, raw := range next.Value {
			item, err := parseAnswer(target, raw, parse)
			if err != nil {
				return nil, err
			}
			all = append(all, item)
		}
		target = next.NextLink
		if target == "" {
			return all, nil
		}
	}
	return nil, fmt.Errorf("the list %s has more than %d pages", collection, maxPages)
}

// send makes one conditional write and waits for its operation. A nil body
// deletes, and an empty etag requires that the object not exist. It returns nil
// too when the operation cannot be followed: callers settle every write by reading.
func (c *Client) send(ctx context.Context, id armid.ID, etag string, body []byte) error {
	method := http.MethodPut
	if body == nil {
		method = http.MethodDelete
	}
	// A write is repeated only from a fresh read, never by the SDK.
	once := policy.WithRetryOptions(ctx, policy.RetryOptions{MaxRetries: -1, TryTimeout: requestTimeout})
	req, err := runtime.NewRequest(once, method, c.url(id.String()))
	if err != nil {
		return err
	}
	if etag == "" {
		req.Raw().Header.Set("If-None-Match", "*")
	} else {
		req.Raw().Header.Set("If-Match", etag)
	}
	if body != nil {
		if err := req.SetBody(streaming.NopCloser(bytes.NewReader(body)), "application/json"); err != nil {
			return err
		}
	}
	resp, err := c.pipeline.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode >= http.StatusMultipleChoices {
		return newAPIError(resp)
	}
	return c.awaitOperation(ctx, id, resp.Header.Get("Azure-AsyncOperation"))
}

// awaitOperation returns nil too if the operation cannot be read, as when the
// identity lacks the permission or the link leads elsewhere.
func (c *Client) awaitOperation(ctx context.Context, id armid.ID, target string) error {
	if target == "" {
		return nil
	}
	return wait.Until(ctx, "Azure to finish the write to "+id.Name, func(ctx context.Context) error {
		req, err := runtime.NewRequest(ctx, http.MethodGet, target)
		if err != nil {
			return nil
		}
		resp, err := c.pipeline.Do(req)
		if err != nil {
			return nil
		}
		defer resp.Body.Close()
		var operation struct {
			Status string `json:"status"`
		}
		_ = runtime.UnmarshalAsJSON(resp, &operation) // Any other answer has no status.
		switch strings.ToLower(operation.Status) {
		case "", "succeeded":
			return nil
		case "failed", "canceled":
			return newAPIError(resp)
		default:
			return wait.AgainAfter(retryAfter(resp), errors.New("the operation is "+operation.Status))
		}
	})
}

package comment_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/org/diffbot/comment"
	"github.com/org/diffbot/diff"
)

var report = diff.Report{Targets: []diff.Target{{
	Name:    "apps/production",
	Changes: []diff.Change{{Action: diff.Delete, Kind: "Service", Namespace: "shop", Name: "web"}},
}}}

func ExampleMarkdown() {
	fmt.Print(comment.Markdown(report, ""))
	// Output:
	// <!-- diffbot:default -->
	// ### diffbot: Needs a look
	//
	// > [!WARNING]
	// > **Service `shop/web` will be deleted** in `apps/production`.
	//
	// In `apps/production`: 1 to delete.
}

func ExampleSummary() {
	headline, _, _ := strings.Cut(comment.Summary(report, "production"), "\n")
	fmt.Println(headline)
	// Output: ### diffbot `production`: Needs a look
}

func ExamplePost() {
	thread := comment.Thread{Token: os.Getenv("GITHUB_TOKEN"), Repository: "acme/fleet", PullRequest: 12}
	url, err := comment.Post(context.Background(), thread, report)
	switch {
	case errors.Is(err, comment.ErrReadOnly):
		fmt.Print(comment.Summary(report, thread.ID))
	case err != nil:
		log.Fatal(err)
	default:
		fmt.Println(url)
	}
}

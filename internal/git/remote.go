package git

import "context"

// Download fetches one revision of another repository into an empty folder, with the user's own
// Git credentials. It returns the repository there and the commit.
func Download(ctx context.Context, dir, url, revision string) (*Repo, string, error) {
	clone, err := NewClone(ctx, dir)
	if err != nil {
		return nil, "", err
	}
	commit, err := clone.Fetch(ctx, Remote{URL: url}, revision)
	return clone.Repo, commit, err
}

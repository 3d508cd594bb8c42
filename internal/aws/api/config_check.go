package api

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/config"
)

var (
	regionName = regexp.MustCompile(`^[a-z0-9-]+$`)
	zoneName   = regexp.MustCompile(`^([a-z]+(?:-[a-z]+)+-\d+)[a-z]$`)
)

// checkRegionName refuses what would otherwise end in a minute of failed DNS lookups. It
// keeps no list of regions, so new ones work.
func checkRegionName(setting, region string) error {
	switch zone := zoneName.FindStringSubmatch(region); {
	case region == "":
		return ErrNoRegion
	case zone != nil:
		return fmt.Errorf("%s is set to %q, which is an Availability Zone. Its region is %q", setting, region, zone[1])
	case !regionName.MatchString(region):
		return fmt.Errorf("%s is set to %q, which is not a region. Give the region's code, such as \"eu-west-1\"", setting, region)
	}
	return nil
}

// checkSources refuses what the SDK's chain would misread, where the chain has to rely on it.
func (c Config) checkSources() error {
	switch {
	case c.AccessKey != "" || c.WebIdentity != nil:
		return nil
	case c.Profile == "" && os.Getenv("AWS_ACCESS_KEY_ID") != "":
		return checkVariables("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
	}
	for _, path := range slices.Concat(
		sharedFiles(c.SharedConfigFiles, "AWS_CONFIG_FILE", config.DefaultSharedConfigFilename()),
		sharedFiles(c.SharedCredentialsFiles, "AWS_SHARED_CREDENTIALS_FILE", config.DefaultSharedCredentialsFilename()),
	) {
		if content, _ := os.ReadFile(filepath.Clean(path)); hidesProfiles(string(content)) {
			return fmt.Errorf("%s starts with a byte order mark, which hides profiles from the AWS SDK. Save it as UTF-8 with no byte order mark", path)
		}
	}
	return nil
}

// checkVariables names what would otherwise show as a wrong signature or a connection that keeps failing.
func checkVariables(names ...string) error {
	for _, name := range names {
		if value := os.Getenv(name); value != strings.TrimSpace(value) {
			return fmt.Errorf("%s starts or ends with a space or a line break. Check whether it was set from a file with Windows line endings", name)
		}
	}
	return nil
}

func sharedFiles(configured []string, variable, usual string) []string {
	if len(configured) > 0 {
		return expandHomes(configured)
	}
	return []string{cmp.Or(os.Getenv(variable), usual)}
}

// hidesProfiles is true for UTF-16, and for a UTF-8 mark just before a profile's name. The SDK skips
// lines that it cannot read, and would go on to sign in as somebody else, such as the instance's role.
func hidesProfiles(content string) bool {
	return slices.ContainsFunc([]string{"\ufeff[", "\xff\xfe", "\xfe\xff"}, func(mark string) bool { return strings.HasPrefix(content, mark) })
}

package launch

import "testing"

func TestSDKMatches(t *testing.T) {
	tests := []struct {
		wanted, version string
		want            bool
	}{
		{"10", "10.0.100", true},
		{"1", "10.0.100", false},
		{"10.0", "10.0.100", true},
		{"10.1", "10.10.100", false},
		{"10.x", "10.1.100", true},
		{"1.x", "10.0.100", false},
		{"10.0.x", "10.0.203", true},
		{"10.0.X", "10.0.100-rc.2.1", true},
		{"10.0.*", "9.0.100", false},
		{"10.0.1xx", "10.0.108", true},
		{"10.0.1xx", "10.0.203", false},
		{"10.0.100", "10.0.100", true},
		{"10.0.10", "10.0.100", false},
		{"10.0.100", "10.0.100-rc.2.1", false},
		{"10.0.100-rc.2.1", "10.0.100-rc.2.1", true},
	}
	for _, test := range tests {
		if got := sdkMatches(test.wanted, test.version); got != test.want {
			t.Errorf("sdkMatches(%q, %q) = %v", test.wanted, test.version, got)
		}
	}
}

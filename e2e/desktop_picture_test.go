package e2e_test

import (
	"fmt"
	"image"
	"image/draw"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/apps/desktop"
	"github.com/berth/berth/command"
	"github.com/berth/berth/internal/berthtest"
)

// colourful starts a terminal that fills the screen with text in random colours.
func colourful(t *testing.T, width, height int) *berthtest.Dir {
	script := fmt.Sprintf(`exec xterm -fa Mono -fs 9 -geometry %dx%d -e sh -c 'cat colours; printf "\033]2;Painted\a"; exec cat'`, width/7, height/14)
	d := desktopMachine(t, "xterm", "scrot").Workspace(desktopsOf(windowed("term", script, fmt.Sprintf(`"window": {"width": %d, "height": %d}`, width, height))))
	var colours strings.Builder
	for random := rand.New(rand.NewPCG(1, 1)); colours.Len() < width*height/25; {
		fmt.Fprintf(&colours, "\033[38;5;%d;48;5;%dm%x ", random.IntN(256), random.IntN(256), random.Uint32())
	}
	d.Write("colours", colours.String())
	d.Up()
	d.OK("desktop", "wait", "term", "Painted")
	d.OK("desktop", "wait", "term")
	return d
}

func wantSamePixels(t *testing.T, what string, got, whole image.Image, region image.Rectangle) {
	t.Helper()
	pixels := func(picture image.Image, r image.Rectangle) []byte {
		plain := image.NewRGBA(r.Sub(r.Min))
		draw.Draw(plain, plain.Rect, picture, r.Min, draw.Src)
		return plain.Pix
	}
	if got.Bounds().Size() != region.Size() || !slices.Equal(pixels(got, got.Bounds()), pixels(whole, region)) {
		t.Errorf("%s, of %v, differs from scrot's %v", what, got.Bounds(), region)
	}
}

func scrotOf(d *berthtest.Dir) image.Image {
	d.Output(besideTerminal(d, "scrot", "--overwrite", "scrot.png"))
	return decodePNG(d.T, []byte(d.Read("scrot.png")))
}

func TestDesktopPictureAtEveryDoor(t *testing.T) {
	t.Parallel()
	d := colourful(t, 1001, 703)
	want, screen := scrotOf(d), image.Rect(0, 0, 1001, 703)
	same := func(door string, data []byte) { wantSamePixels(t, door, decodePNG(t, data), want, screen) }

	wantAll(t, d.OK("desktop", "screenshot", "term", "-o", "shot.png"), "1001×703", "shot.png")
	same("-o FILE", []byte(d.Read("shot.png")))
	same("-o -", []byte(d.OK("desktop", "screenshot", "term", "-o", "-")))
	same("--json", berthtest.JSON[struct{ PNG []byte }](d, "desktop", "screenshot", "term").PNG)
	part := d.OK("desktop", "screenshot", "term", "--region", "13,27,501,99", "-o", "-")
	wantSamePixels(t, "a region", decodePNG(t, []byte(part)), want, image.Rect(13, 27, 514, 126))

	a := driveDesktop(d, "term")
	reply := a.do("screenshot", toolArgs{})
	same("MCP", reply.Content[0].Data)
	wantEqual(t, "the blocks", []string{reply.Content[0].Type, reply.Content[0].MimeType, reply.Content[1].Type, string(reply.StructuredContent)},
		[]string{"image", "image/png", "text", ""})
	wantAll(t, reply.text(), `"generation":1,"width":1001,"height":703,"scale":1}`)
	body := a.want(http.StatusOK, "POST /api/v1/command/desktop_screenshot", fmt.Sprintf(`{"workspaceId": %q, "application": "term"}`, d.Path))
	same("the command route", parseJSON[struct{ Data struct{ PNG []byte } }](t, body).Data.PNG)

	route := "GET /api/desktop-applications/" + url.PathEscape(d.Path) + "/term"
	wantAll(t, a.want(http.StatusOK, route, ""), `"generation":1,"state":"Running","width":1001,"height":703`)
	same("the resource route", []byte(a.want(http.StatusOK, route+"/screenshot", "")))
	response := a.open(route+"/screenshot", "")
	defer response.Body.Close()
	wantEqual(t, "its type", response.Header.Get("Content-Type"), "image/png")

	// The picture that comes with input shows what the input did.
	after := decodePNG(t, a.do("fill", toolArgs{"text": "\n\n\nscrolled", "screenshot": true}).Content[0].Data)
	wantSamePixels(t, "the picture after input", after, scrotOf(d), screen)
}

func TestDesktopPictureOfTheLargestScreen(t *testing.T) {
	t.Parallel()
	d := colourful(t, 3840, 2160)
	whole := berthtest.JSON[struct{ PNG []byte }](d, "desktop", "screenshot", "term").PNG
	if len(whole) <= command.MaxReplyBytes {
		t.Errorf("a picture of %d bytes does not test the limit on replies", len(whole))
	}
	wantSamePixels(t, "the picture", decodePNG(t, whole), scrotOf(d), image.Rect(0, 0, 3840, 2160))

	a := driveDesktop(d, "term")
	for maxSize, args := range map[int]toolArgs{1920: {}, 960: {"maxSize": 960}} {
		reply := a.do("screenshot", args)
		shot := parseJSON[desktop.Shot](t, reply.text())
		wantEqual(t, "the size", decodePNG(t, reply.Content[0].Data).Bounds().Size(), image.Pt(shot.Width, shot.Height))
		wantEqual(t, "the shot", []any{shot.Width, shot.Height, shot.Scale}, []any{maxSize, maxSize * 9 / 16, float64(maxSize) / 3840})
	}
}

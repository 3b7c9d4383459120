package xvfb

import (
	"image"
	"math"
	"os"
	"sync"
	"syscall"

	"github.com/jezek/xgb/shm"
	"github.com/jezek/xgb/xproto"

	"github.com/berth/berth/xvfb/picture"
)

// camera is memory that the X server writes frames into. It is made on first use.
type camera struct {
	sync.Mutex
	segment shm.Seg
	pixels  []byte
	encoder picture.Encoder
}

// Shot is a picture of a part of the screen.
type Shot struct {
	PNG []byte
	// Size is the picture's, which is the region's unless it was scaled down.
	Size image.Point
}

// Screenshot captures a region of the screen, scaled down if a side of it is
// longer than maxSide.
func (c *Conn) Screenshot(region image.Rectangle, maxSide int) (Shot, error) {
	c.camera.Lock()
	defer c.camera.Unlock()
	frame, err := c.grab(region)
	if err != nil {
		return Shot{}, err
	}
	frame = frame.Fit(maxSide)
	return Shot{c.camera.encoder.PNG(frame), frame.Bounds().Max}, nil
}

// grab needs the camera's mutex, for as long as the frame is in use.
func (c *Conn) grab(r image.Rectangle) (picture.Frame, error) {
	defer c.guard()()
	if c.camera.pixels == nil {
		if err := c.shareMemory(); err != nil {
			return picture.Frame{}, explain(err)
		}
	}
	_, err := shm.GetImage(c.x, xproto.Drawable(c.root), int16(r.Min.X), int16(r.Min.Y), uint16(r.Dx()), uint16(r.Dy()),
		math.MaxUint32, xproto.ImageFormatZPixmap, c.camera.segment, 0).Reply()
	if err != nil {
		return picture.Frame{}, explain(err)
	}
	return picture.Over(c.camera.pixels, r.Size()), nil
}

func (c *Conn) shareMemory() error {
	size := c.Width * c.Height * picture.BytesPerPixel
	file, err := anonymousFile(size)
	if err != nil {
		return err
	}
	defer file.Close()
	if c.camera.segment, err = shm.NewSegId(c.x); err != nil {
		return err
	}
	c.socket.enclose(file)
	if err := shm.AttachFdChecked(c.x, c.camera.segment, false).Check(); err != nil {
		return err
	}
	c.camera.pixels, err = syscall.Mmap(int(file.Fd()), 0, size, syscall.PROT_READ, syscall.MAP_SHARED)
	return os.NewSyscallError("mmap", err)
}

func (c *camera) release() {
	c.Lock()
	defer c.Unlock()
	if c.pixels != nil {
		_ = syscall.Munmap(c.pixels) // It fails only for memory that is not mapped.
		c.pixels, c.encoder = nil, picture.Encoder{}
	}
}

import io
import struct
import zlib

import numpy as np
import pillow_heif
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageOps, JpegImagePlugin
from test_photo_samples import (
    ICC,
    XMP,
    deepen,
    exif,
    lossless_files,
    scene,
    tagged,
    with_heif,
    with_pillow,
    with_tifffile,
)

from er2net import Er2netError, Photo

LOSSLESS = lossless_files()
FORMATS = ["JPEG", "PNG", "TIFF", "WEBP"]
SPOT = slice(50, 70), slice(50, 70)
quick = settings(derandomize=True, deadline=None, max_examples=60)


def dimmed(photo):
    return photo.patched([photo.patch(SPOT, np.full((20, 20, 3), -0.4, np.float32))])


def written(photo, format=None):
    file = io.BytesIO()
    notes = photo.write(file, format)
    return file.getvalue(), " ".join(notes)


def rewritten(data, format=None):
    return written(dimmed(Photo.from_bytes(data)), format)[0]


def assert_has_metadata(data, dpi=True):
    image = Image.open(io.BytesIO(data))
    tags = image.getexif()
    assert tags[ExifTags.Base.Make] == "Camera Works"
    assert tags.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] == "2020:01:02 03:04:05"
    assert tags.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.MakerNote] == b"private bytes of the maker"
    assert tags.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitudeRef] == "N"
    assert (image.info["icc_profile"], image.info["xmp"]) == (ICC, XMP)
    if dpi:
        assert [float(value) for value in image.info["dpi"]] == pytest.approx([300, 300], abs=0.01)


@pytest.mark.parametrize("name", LOSSLESS)
def test_lossless_files_keep_their_layout_and_every_other_pixel(name):
    data, pixels = LOSSLESS[name]
    photo = Photo.from_bytes(data)
    after = Photo.from_bytes(rewritten(data))
    np.testing.assert_array_equal(photo.pixels, pixels)
    assert (after.format, after.pixels.dtype, after.raster.alpha) == (photo.format, pixels.dtype, photo.raster.alpha)
    expected = pixels.copy()
    expected[(*SPOT, slice(photo.raster.channels))] = after.pixels[(*SPOT, slice(photo.raster.channels))]
    np.testing.assert_array_equal(after.pixels, expected)
    np.testing.assert_allclose(after.read(SPOT), photo.read(SPOT) - 0.4, atol=2 / photo.raster.white)
    np.testing.assert_allclose(photo.rgb()[SPOT], photo.read(SPOT) * 255, atol=1.5)


@pytest.mark.parametrize("target", ["jpg", "png", "tif", "webp"])
@pytest.mark.parametrize("name", LOSSLESS)
def test_every_layout_converts_to_every_format(name, target):
    photo = Photo.from_bytes(LOSSLESS[name][0])
    data, notes = written(photo, target)
    after = Photo.from_bytes(data)
    if target == "jpg" and photo.raster.alpha:
        assert "laid on white" in notes and after.rgb()[:, 0].min() > 245
    else:
        assert np.abs(after.rgb()[:, 1:].astype(int) - photo.rgb()[:, 1:]).mean() < 2
    assert ("16 bits" in notes) == (after.pixels.dtype != photo.pixels.dtype)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("format", FORMATS)
def test_orientation_and_metadata_are_kept(format, orientation):
    data = tagged(format, orientation)
    photo, after = Photo.from_bytes(data), rewritten(data)
    np.testing.assert_array_equal(photo.rgb(), ImageOps.exif_transpose(Image.open(io.BytesIO(data))))
    np.testing.assert_array_equal(photo.rgb(), photo.pixels)
    shown = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(after))))
    assert np.abs(shown.astype(int) - dimmed(photo).rgb()).max() <= (12 if format == "JPEG" else 0)
    assert_has_metadata(after, dpi=format != "WEBP")
    assert Image.open(io.BytesIO(after)).getexif()[ExifTags.Base.Orientation] == orientation


@pytest.mark.parametrize("source", FORMATS)
@pytest.mark.parametrize("target", FORMATS)
def test_another_format_stands_upright_and_keeps_the_metadata(source, target):
    after = rewritten(tagged(source, 6), target)
    image = Image.open(io.BytesIO(after))
    assert image.format == target
    assert source == target or (image.size == (208, 144) and ExifTags.Base.Orientation not in image.getexif())
    assert_has_metadata(after, dpi="WEBP" not in (source, target))


@pytest.mark.parametrize("format", FORMATS)
def test_unchanged_photo_is_copied_byte_for_byte(format):
    photo = Photo.from_bytes(tagged(format))
    same = photo.patched([photo.patch(SPOT, np.full((20, 20, 3), 1e-4, np.float32))])
    assert written(same)[0] == tagged(format)


@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
@pytest.mark.parametrize("options", [{"subsampling": 0}, {"subsampling": 1}, {"subsampling": 2, "progressive": True}])
def test_jpeg_keeps_its_tables_and_segments(mode, options):
    iptc = b"\xff\xed\x00\x14Photoshop 3.0\x008BIM"
    data = with_pillow(Image.fromarray(scene()).convert(mode), "JPEG", quality=83, extra=iptc, comment="hi", **options)
    before, after = Image.open(io.BytesIO(data)), Image.open(io.BytesIO(rewritten(data)))
    assert (after.mode, after.quantization, after.applist) == (mode, before.quantization, before.applist)
    assert JpegImagePlugin.get_sampling(after) == JpegImagePlugin.get_sampling(before)
    assert after.info.get("progressive") == before.info.get("progressive")
    assert np.abs(np.asarray(after)[96:].astype(int) - np.asarray(before)[96:]).mean() < 0.5


def test_jpeg_with_a_second_picture_says_that_it_is_dropped():
    data = with_pillow(scene(), "MPO", save_all=True, append_images=[Image.new("RGB", (16, 16))])
    after, notes = written(dimmed(Photo.from_bytes(data)))
    assert Image.open(io.BytesIO(after)).format == "JPEG" and b"MPF\0" not in after
    assert "extra pictures" in notes


def test_png_text_and_exif_after_the_pixels_are_kept():
    def chunk(name, content):
        return struct.pack(">I", len(content)) + name + content + struct.pack(">I", zlib.crc32(name + content))

    plain = with_pillow(scene(), "PNG")
    data = plain[:-12] + chunk(b"eXIf", exif(3).tobytes()[6:]) + chunk(b"tEXt", b"Title\0late") + plain[-12:]
    np.testing.assert_array_equal(Photo.from_bytes(data).rgb(), scene()[::-1, ::-1])
    assert Image.open(io.BytesIO(rewritten(data))).info["Title"] == "late"


@pytest.mark.parametrize("format", ["PNG", "TIFF"])
def test_palette_becomes_full_colour_with_a_note(format):
    image = Image.fromarray(scene()).quantize(200)
    after, notes = written(dimmed(Photo.from_bytes(with_pillow(image, format))))
    np.testing.assert_array_equal(Photo.from_bytes(after).rgb()[80:], np.asarray(image.convert("RGB"))[80:])
    assert "palette" in notes


def test_tiff_keeps_its_text_and_spare_channels_but_not_stale_layers():
    pixels = deepen(np.dstack([scene(), scene()[..., :2]]))
    tags = [(33432, "s", 0, "© Zoë".encode(), True), (37724, 7, 8, b"layers..", True)]
    options = {"photometric": "rgb", "planarconfig": "contig", "compression": "lzw", "extratags": tags}
    photo = Photo.from_bytes(with_tifffile(pixels, extrasamples=["assocalpha", "unspecified"], **options))
    after, notes = written(dimmed(photo))
    page = tifffile.TiffFile(io.BytesIO(after)).pages.first
    assert (page.tags[33432].value, page.extrasamples, page.compression) == ("© Zoë", (1, 0), 5)
    np.testing.assert_array_equal(page.asarray()[..., 3:], pixels[..., 3:])
    assert 37724 not in page.tags and "layers" in notes


@pytest.mark.parametrize("order", "<>")
def test_tiff_keeps_an_iptc_block_that_is_typed_as_numbers(order):
    iptc = b"\x1c\x02\x78\x00\x07caption"
    tag = 33723, "I", 3, struct.unpack(f"{order}3I", iptc), True
    assert iptc in rewritten(with_tifffile(scene(), byteorder=order, extratags=[tag]))


def test_jpeg_compressed_tiff_loses_nothing_more():
    photo = Photo.from_bytes(with_tifffile(scene(), compression="jpeg"))
    assert np.abs(photo.rgb().astype(int) - scene()).mean() < 3
    np.testing.assert_array_equal(Photo.from_bytes(written(dimmed(photo))[0]).pixels, dimmed(photo).pixels)


def test_premultiplied_alpha_is_undone_for_png():
    data = with_tifffile(np.full((8, 8, 4), (50, 25, 0, 102), np.uint8), extrasamples=["assocalpha"])
    assert Photo.from_bytes(written(Photo.from_bytes(data), "png")[0]).pixels[0, 0].tolist() == [125, 62, 0, 102]


def test_lossy_webp_stays_lossy():
    assert rewritten(with_pillow(scene(), "WEBP"))[12:16] == b"VP8 "


@pytest.mark.parametrize("bits", [8, 10])
def test_heic_is_turned_once_and_keeps_its_depth_and_metadata(bits):
    stored = np.rot90(scene())
    pixels, mode = (stored, "RGB") if bits == 8 else (deepen(stored), "RGB;16")
    data = with_heif(pixels, mode, exif=exif(6).tobytes(), icc_profile=ICC, xmp=XMP)
    after = rewritten(data)
    assert np.abs(Photo.from_bytes(after).rgb().astype(int) - dimmed(Photo.of(scene())).rgb()).mean() < 3
    assert pillow_heif.open_heif(io.BytesIO(after), convert_hdr_to_8bit=False).info["bit_depth"] == bits
    assert_has_metadata(written(Photo.from_bytes(after), "jpg")[0], dpi=False)


@pytest.mark.parametrize("block", [b"Exif\0\0rubbish", b"Exif\0\0II*\0\x08\0\0\0\0\0\x08\0\0\0"])
def test_damaged_exif_does_not_stop_a_photo(block):
    data = with_pillow(scene(), "JPEG", exif=block)
    assert block in rewritten(data)
    assert "damaged EXIF" in written(Photo.from_bytes(data), "tif")[1]


def huge_jpeg(width, height):
    data = with_pillow(scene(), "JPEG")
    at = data.index(b"\xff\xc0") + 5
    return data[:at] + struct.pack(">HH", height, width) + data[at + 4 : -100]


FRAMES = {"save_all": True, "append_images": [Image.fromarray(scene(seed=1))]}
REFUSED = {
    "empty.jpg": (b"", "empty"),
    "words.jpg": (b"not a picture at all", "not a JPEG"),
    "a.gif": (with_pillow(scene(), "GIF"), "not a JPEG"),
    "huge.jpg": (huge_jpeg(20000, 15000), "above the limit of 250 megapixels"),
    "vast.jpg": (huge_jpeg(60000, 60000), "above the limit of 250 megapixels"),
    "200mp-but-cut.jpg": (huge_jpeg(16320, 12240), "truncated"),
    "a.NEF": (with_tifffile(scene()), "RAW"),
    "dng.tif": (with_tifffile(scene(), extratags=[(50706, "B", 4, (1, 4, 0, 0), True)]), "RAW"),
    "cr3.jpg": (b"\0\0\0\x18ftypcrx \0\0\0\x01", "RAW"),
    "float.tif": (with_tifffile(scene().astype(np.float32), photometric="rgb"), "8 or 16 bits"),
    "lab.tif": (with_tifffile(scene(), photometric="cielab"), "CIELAB"),
    **{f"frames.{kind}": (with_pillow(scene(), kind, **FRAMES), "several frames") for kind in FORMATS[1:]},
    **{f"cut.{kind}": (tagged(kind)[:-200], "truncated") for kind in FORMATS},
    "cut.heic": (with_heif(scene())[:-200], "truncated"),
}


@pytest.mark.parametrize("name", REFUSED)
@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_bad_files_are_refused_by_name_and_cause(name, tmp_path):
    data, cause = REFUSED[name]
    (tmp_path / name).write_bytes(data)
    with pytest.raises(Er2netError, match=f"{name}: .*{cause}"):
        Photo.open(tmp_path / name)


@pytest.mark.filterwarnings("ignore")
@quick
@given(st.sampled_from([tagged(kind) for kind in FORMATS]), st.integers(0, 1200), st.binary(min_size=1, max_size=4))
def test_damaged_headers_give_a_photo_or_one_clear_error(data, at, noise):
    try:
        photo = Photo.from_bytes(data[:at] + noise + data[at + len(noise) :], "damaged")
    except Er2netError as error:
        assert str(error).startswith("damaged: ")
    else:
        assert photo.rgb().shape == (*photo.shape, 3)


@quick
@given(st.integers(0, 2**31), st.floats(-1, 1))
def test_inks_follow_any_change_and_stay_put_without_one(seed, amount):
    inks = np.random.default_rng(seed).integers(0, 65536, (2, 8, 4), np.uint16)
    photo, whole = Photo.from_bytes(with_tifffile(inks, photometric="separated")), (slice(0, 2), slice(0, 8))
    delta = np.zeros((2, 8, 3), np.float32)
    delta[0] = amount * np.array([1, 0.5, -0.2])
    after = photo.patched([photo.patch(whole, delta)])
    np.testing.assert_allclose(after.read(whole), (photo.read(whole) + delta).clip(0, 1), atol=1e-4)
    np.testing.assert_array_equal(after.pixels[1], inks[1])


def test_save_follows_the_suffix_and_spares_the_original(tmp_path):
    path = tmp_path / "写真 1.jpg"
    path.write_bytes(tagged("PNG"))
    photo = dimmed(Photo.open(path))
    photo.save(tmp_path / "new" / "a.TIF")
    photo.save(tmp_path / "b.unknown")
    assert [Image.open(tmp_path / name).format for name in ("new/a.TIF", "b.unknown")] == ["TIFF", "PNG"]
    with pytest.raises(Er2netError, match="original"):
        photo.save(path)
    assert path.read_bytes() == tagged("PNG")


def test_pillow_images_go_in_and_come_out_upright():
    image = Photo.of(Image.open(io.BytesIO(tagged("PNG", 8)))).to_pillow()
    np.testing.assert_array_equal(ImageOps.exif_transpose(image), scene())
    assert (image.size, image.info["icc_profile"]) == ((208, 144), ICC)


@pytest.mark.parametrize(
    "picture", [np.zeros((4, 4, 3)), np.zeros((3, 9, 9), np.uint8), "a.jpg", Image.new("F", (4, 4))]
)
def test_other_objects_are_refused(picture):
    with pytest.raises(Er2netError):
        Photo.of(picture)

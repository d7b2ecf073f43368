"""Ops that decode and encode image files. The files that TensorFlow cannot write are made here."""

import struct
import zlib

import tensorflow.compat.v1 as tf

from ..draw import INDICES, Array, Draw, Outputs, Tensor, constant, op


def _pixels(d: Draw, channels: int, dtype: tf.DType = tf.uint8) -> Tensor:
    return constant(d.integers([d.integer(1, 40), d.integer(1, 40), channels], 0, dtype.max), dtype)


def _jpeg(d: Draw) -> Tensor:
    return op(
        "EncodeJpeg",
        _pixels(d, d.choice([1, 3])),
        quality=d.integer(0, 100),
        progressive=d.flip(),
        chroma_downsampling=d.flip(),
    )


def _png(d: Draw) -> bytes:
    """Of any color type. Below a depth of 8 it has an alpha, or TensorFlow makes up a wrong one."""

    def chunk(name: bytes, data: bytes) -> bytes:
        return (
            struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))
        )

    kind, channels = d.choice([(0, 1), (2, 3), (3, 1), (4, 2), (6, 4)])
    depth = d.choice({0: [1, 2, 4, 8, 16], 3: [1, 2, 4, 8]}.get(kind, [8, 16]))
    height, width = d.integer(1, 9), d.integer(1, 9)
    rows = b"".join(
        b"\0" + d.random.bytes((width * channels * depth + 7) // 8) for _ in range(height)
    )
    extras = chunk(b"PLTE", d.random.bytes(3 << depth)) if kind == 3 else b""
    if kind < 4 and (depth < 8 or d.flip()):
        extras += chunk(b"tRNS", d.random.bytes(2) if kind == 3 else b"\0\1" * channels)
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, kind, 0, 0, 0))
    return (
        b"\x89PNG\r\n\x1a\n"
        + header
        + extras
        + chunk(b"IDAT", zlib.compress(rows))
        + chunk(b"IEND", b"")
    )


def _gif_pixels(indices: Array) -> bytes:
    """Codes of 8 bits, which a clear code before each keeps from growing."""
    codes = bytes([code for index in indices for code in (128, index)] + [129])
    blocks = [codes[at : at + 255] for at in range(0, len(codes), 255)]
    return b"\7" + b"".join(bytes([len(block)]) + block for block in blocks) + b"\0"


def _gif(d: Draw) -> bytes:
    file: bytes = b"GIF89a" + struct.pack("<HHBBB", 12, 12, 0x82, 0, 0) + d.random.bytes(24)
    for _ in range(d.choice([1, 1, 2, 3])):
        if d.flip():
            file += b"\x21\xf9\4\1\0\0" + bytes([d.integer(0, 7), 0])  # A clear color.
        left, top, width, height = (
            d.integer(0, 2),
            d.integer(0, 2),
            d.integer(3, 10),
            d.integer(3, 10),
        )
        palette = d.choice([b"", d.random.bytes(24)])
        flags = (0x82 if palette else 0) | d.choice([0, 0x40])  # The last interlaces it.
        file += b"," + struct.pack("<HHHHB", left, top, width, height, flags) + palette
        file += _gif_pixels(d.integers([width * height], 0, 7))
    return file + b";"


def _bmp(d: Draw, channels: int) -> bytes:
    height, width = d.integer(1, 9), d.integer(1, 9)
    rows: bytes = d.random.bytes(height * ((width * channels + 3) // 4 * 4))
    sizes = struct.pack("<IiiHH", 40, width, d.choice([height, -height]), 1, 8 * channels)
    return b"BM" + struct.pack("<III", 54 + len(rows), 0, 54) + sizes + bytes(24) + rows


def _perhaps_damaged(d: Draw, file: Tensor) -> Tensor:
    half = tf.strings.substr(file, 0, tf.strings.length(file) // 2)
    return d.mistake(file, half, tf.constant(""), tf.constant("no image"), tf.stack([file, file]))


def encode_jpeg(d: Draw) -> Outputs:
    channels = d.mistake(d.choice([1, 3]), 2, 4)
    image, quality = _pixels(d, channels), d.mistake(d.integer(0, 100), -1, 101)
    if d.flip(0.2):
        return op("EncodeJpegVariableQuality", image, quality)
    return op(
        "EncodeJpeg",
        image,
        format=d.mistake(d.choice(["", "rgb" if channels == 3 else "grayscale"]), "rgb"),
        quality=quality,
        progressive=d.flip(),
        optimize_size=d.flip(),
        chroma_downsampling=d.flip(),
        density_unit=d.choice(["in", "cm"]),
        x_density=d.integer(1, 600),
        xmp_metadata=d.choice(["", "<x/>"]),
    )


def encode_png(d: Draw) -> Outputs:
    dtype = d.choice([tf.uint8, tf.uint16])
    shape = [*d.shape(2, 3, empty=0), d.mistake(d.integer(1, 4), 5)]  # TensorFlow aborts at a 0.
    images = constant(d.integers(shape, 0, dtype.max), dtype)
    return op("EncodePng", images, compression=d.mistake(d.integer(-1, 9), 10))


def decode_jpeg(d: Draw) -> Outputs:
    whole = _jpeg(d)
    attrs = {
        "channels": d.mistake(d.choice([0, 1, 3]), 2, 4),
        "fancy_upscaling": d.flip(),
        "dct_method": d.mistake(d.choice(["", "INTEGER_FAST", "INTEGER_ACCURATE"]), "EXACT"),
    }
    shape = op("ExtractJpegShape", whole, output_type=d.choice(INDICES))
    if d.flip(0.3):
        size = tf.cast(shape[:2], tf.int32)
        corner = size // d.integer(2, 5)
        window = tf.concat([corner, size - corner + d.mistake(0, 1)], 0)
        return op("DecodeAndCropJpeg", whole, window, **attrs), shape
    ratio = d.mistake(d.choice([1, 1, 2, 4, 8]), 3)
    return op("DecodeJpeg", _perhaps_damaged(d, whole), ratio=ratio, **attrs), shape


def jpeg_with_a_gap(d: Draw) -> Outputs:
    """It keeps its last marker, without which TensorFlow's recovery may never end."""
    whole = op("EncodeJpeg", constant(d.integers([48, d.integer(9, 40), 3], 0, 255), tf.uint8))
    start = tf.strings.substr(whole, 0, tf.strings.length(whole) - d.integer(3, 300))
    fraction = d.choice([0, 0.5, 1])
    return op(
        "DecodeJpeg",
        start + b"\xff\xd9",
        try_recover_truncated=d.flip(),
        acceptable_fraction=fraction,
    )


def decode_any(d: Draw) -> Outputs:
    channels, stored = d.mistake(d.choice([0, 0, 1, 3, 3, 4]), 2, 5), d.choice([1, 3, 4])
    kind = d.choice(["Jpeg", "Png", "Png", "Gif", "Bmp"])
    if kind == "Bmp" and channels == 1:
        stored = 1
        d.skip_refusal()  # DecodeImage refuses what DecodeBmp reads.
    files = {"Jpeg": _jpeg(d), "Png": _png(d), "Gif": _gif(d), "Bmp": _bmp(d, stored)}
    file = _perhaps_damaged(d, tf.convert_to_tensor(files[kind]))
    name = d.choice([kind, "Image", "Image", d.choice(list(files))])
    if name == "Image":
        dtype = d.choice([tf.uint8, tf.uint16, tf.float32])
        if kind == "Bmp":
            dtype = tf.uint8  # TensorFlow crashes as it converts to the others.
        return op("DecodeImage", file, channels=channels, dtype=dtype, expand_animations=d.flip())
    attrs = {} if name == "Gif" else {"channels": channels}
    if name == "Png":
        attrs["dtype"] = d.choice([tf.uint8, tf.uint16])
    return op("Decode" + name, file, **attrs)

"""Fourier transforms and the features of speech."""

import io
import wave

import numpy as np
import tensorflow.compat.v1 as tf

from ..draw import COMPLEX, Draw, Outputs, constant, op

SUFFIXES = {1: "", 2: "2D", 3: "3D"}


def complex_transform(d: Draw) -> Outputs:
    rank = d.integer(1, 3)
    x = d.tensor(d.shape(rank, empty=0), d.choice(COMPLEX), -0.5, 0.5)
    return op(d.choice(["FFT", "IFFT"]) + SUFFIXES[rank], x)


def real_transform(d: Draw) -> Outputs:
    rank, dtype = d.integer(1, 3), d.choice(COMPLEX)
    batch, lengths = d.shape(0, 1, empty=0), d.integers([rank], 2, 7).tolist()
    size = constant(lengths, tf.int32)
    if d.flip():
        x = d.tensor(batch + lengths, dtype.real_dtype, -0.5, 0.5)
        return op("RFFT" + SUFFIXES[rank], x, size, Tcomplex=dtype)
    x = d.tensor([*batch, *lengths[:-1], lengths[-1] // 2 + 1], dtype, -0.5, 0.5)
    return op("IRFFT" + SUFFIXES[rank], x, size, Treal=dtype.real_dtype)


def cropped_transform(d: Draw) -> Outputs:
    x = constant(d.values([2, 9, 9], tf.float64), tf.float64)
    size = constant(d.integers([2], 1, 9), tf.int32)
    return op("RFFT2D", x, size, Tcomplex=tf.complex128)


def speech_features(d: Draw) -> Outputs:
    channels, file = d.integer(1, 2), io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((channels, 2, 16000, 0, "NONE", ""))
        samples = d.integers([d.integer(300, 900), channels], -30000, 30000)
        sound.writeframes(samples.astype(np.int16).tobytes())
    audio, rate = op("DecodeWav", file.getvalue(), d.choice([-1, 1, 3]), d.choice([-1, 600]))
    power = op("AudioSpectrogram", audio, d.integer(100, 300), d.integer(50, 200), d.flip())
    limits = d.integer(3000, 8000), d.integer(0, 200)
    return audio, power, op("Mfcc", power, rate, *limits, d.integer(13, 20), d.integer(1, 13))

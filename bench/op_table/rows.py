"""The rows that are timed, in the table's notation.

The sizes are those of a 7B language model on llama.cpp's batch of 512 tokens, of ResNet, MobileNet
and Whisper, and of Mamba.
"""

HIDDEN = "[4096,512,1,1]"
IMAGE = "[56,56,64,1]"


def each(ops: str, params: str) -> list[tuple[str, str]]:
    return [(op, params) for op in ops.split()]


def copy(source: str, target: str, extents: str = HIDDEN) -> tuple[str, str]:
    return "CPY", f"type_src={source},type_dst={target},ne={extents}"


def convolution(image: str, kernel: str, stride: int, padding: int) -> tuple[str, str]:
    window = ",".join(f"stride{i}={stride},padding{i}={padding},dilation{i}=1" for i in (0, 1))
    return "CONV_2D", f"ne_input={image},ne_kernel={kernel},{window}"


FAMILIES: dict[str, list[tuple[str, str]]] = {
    "activations": [
        *each("RELU SILU GELU GELU_ERF SIGMOID TANH HARDSWISH", f"type=f32,ne_a={HIDDEN}"),
        *each("SILU GELU", f"type=f16,ne_a={HIDDEN}"),
        ("SILU_BACK", f"type=f32,ne={HIDDEN}"),
    ],
    "gated units": [
        *each("REGLU GEGLU SWIGLU GEGLU_ERF GEGLU_QUICK", f"type=f32,ne_a={HIDDEN},split"),
        *each("SWIGLU", "type=f16,ne_a=[8192,512,1,1],swapped=0"),
    ],
    "arithmetic": [
        ("ADD", f"type=f32,ne={HIDDEN},nr=[1,1,1,1]"),
        *each("MUL DIV", "type=f32,ne=[4096,1,1,1],nr=[1,512,1,1]"),
        ("ADD", "type=f32,ne=[1,1,64,1],nr=[112,112,1,1]"),
        ("ADD", f"type=f16,ne={HIDDEN},nr=[1,1,1,1]"),
        ("SCALE", f"type=f32,ne={HIDDEN},scale=2,bias=1"),
    ],
    "norms": [
        *each("NORM RMS_NORM L2_NORM RMS_NORM_BACK", f"type=f32,ne={HIDDEN},eps=0.000001"),
        ("RMS_NORM_MUL_ADD", "type=f32,ne=[2048,16,1,1],eps=0.000001,broadcast=1"),
    ],
    "getting rows": [
        *[
            ("GET_ROWS", f"type={kind},n=4096,m=2048,r=512,b=1")
            for kind in ["f32", "f16", "q8_0", "q4_0", "q4_K", "q6_K", "iq4_xs", "iq2_xs"]
        ],
        ("GET_ROWS_BACK", "type=f32,n=4096,m=1024,r=512,b=1"),
    ],
    "setting rows": [
        ("SET_ROWS", f"type={kind},ne=[1024,2048,1,1],nr23=[1,1],r=512")
        for kind in ["f16", "q8_0", "q4_0", "iq4_nl"]
    ],
    "encoding": [
        *[copy("f32", kind) for kind in ["q8_0", "q5_1", "q4_0"]],
        *[copy("f32", kind, "[4096,16,1,1]") for kind in ["q6_K", "q4_K", "q2_K", "iq4_xs"]],
    ],
    "copies and casts": [
        *[copy("f32", kind) for kind in ["f16", "bf16"]],
        *[copy(kind, "f32") for kind in ["f16", "q8_0", "q5_K"]],
        ("CONT", f"type=f32,ne={HIDDEN}"),
        ("DUP", "type=f32,ne=[128,32,512,1],permute=[0,2,1,3]"),
    ],
    "repeats": each("REPEAT REPEAT_BACK", "type=f32,ne=[128,512,8,1],nr=[1,1,4,1]"),
    "argmax and count": each("ARGMAX COUNT_EQUAL", "type=f32,ne=[32000,64,1,1]"),
    "pooling": [
        ("POOL_2D", f"pool_type={mode},type_input=f32,ne_input=[112,112,64,1],{window}")
        for mode, window in [
            ("max", "k0=3,k1=3,s0=2,s1=2,p0=1,p1=1"),
            ("avg", "k0=2,k1=2,s0=2,s1=2,p0=0,p1=0"),
        ]
    ],
    "im2col": [
        ("IM2COL", f"type_input=f32,dst_type={kind},s0=1,s1=1,p0=1,p1=1,d0=1,d1=1,{shapes}")
        for kind, shapes in [
            ("f32", f"ne_input={IMAGE},ne_kernel=[3,3,64,64],is_2D=1"),
            ("f16", "ne_input=[3000,128,1,1],ne_kernel=[3,128,1280,1],is_2D=0"),
        ]
    ],
    "convolution": [
        convolution(IMAGE, "[3,3,64,64]", stride=1, padding=1),
        convolution("[224,224,3,1]", "[7,7,3,64]", stride=2, padding=3),
        (
            "CONV_2D_DW",
            "ne_input=[56,56,128,1],ne_kernel=[3,3,1,128],stride=1,padding=1,dilation=1",
        ),
        ("CONV_TRANSPOSE_1D", "ne_input=[256,128,1,1],ne_kernel=[8,64,128,1],s0=4,p0=0,d0=1"),
        ("CONV_TRANSPOSE_2D", "ne_input=[32,32,128,1],ne_kernel=[2,2,64,128],stride=2"),
    ],
    "state spaces": [
        ("SSM_CONV", "type=f32,ne_a=[515,1536,1,1],ne_b=[4,1536,1,1]"),
        *[
            ("SSM_SCAN", f"type=f32,{heads},n_group=1,n_seq_tokens=128,n_seqs=1")
            for heads in ["d_state=16,head_dim=1,n_head=1536", "d_state=128,head_dim=64,n_head=24"]
        ],
    ],
}

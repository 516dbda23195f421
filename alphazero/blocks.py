"""The residual towers that `network.block` can name."""

from collections.abc import Callable

from torch import Tensor, nn
from torch.nn import functional

from alphazero.settings import NetworkConfig

TowerBuilder = Callable[[NetworkConfig], nn.Module]
BLOCKS: dict[str, TowerBuilder] = {}


def register_block(name: str) -> Callable[[TowerBuilder], TowerBuilder]:
    """Decorate a function that builds a tower, so that `network.block` can name it.

    The tower takes [batch, config.filters, size, size], and may return any number of channels.
    """

    def register(builder: TowerBuilder) -> TowerBuilder:
        BLOCKS[name] = builder
        return builder

    return register


def build_tower(config: NetworkConfig) -> nn.Module:
    if config.block not in BLOCKS:
        raise ValueError(
            f"network.block must be one of {', '.join(BLOCKS)}, not {config.block!r}; "
            "for a block of your own, run the script that registers it"
        )
    return BLOCKS[config.block](config)


def conv(inputs: int, outputs: int, kernel: int = 3) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False)


def conv_norm(inputs: int, outputs: int, kernel: int = 3) -> list[nn.Module]:
    return [conv(inputs, outputs, kernel), nn.BatchNorm2d(outputs)]


def relu() -> nn.ReLU:
    return nn.ReLU(inplace=True)


def norm_relu(filters: int) -> list[nn.Module]:
    return [nn.BatchNorm2d(filters), relu()]


class Residual(nn.Module):
    def __init__(self, *branch: nn.Module, shortcut: nn.Module | None = None) -> None:
        super().__init__()
        self.branch, self.shortcut = nn.Sequential(*branch), shortcut or nn.Identity()

    def forward(self, features: Tensor) -> Tensor:
        return self.shortcut(features) + self.branch(features)


class PadChannels(nn.Module):
    def __init__(self, extra: int) -> None:
        super().__init__()
        self.extra = extra

    def forward(self, features: Tensor) -> Tensor:
        return functional.pad(features, (0, 0, 0, 0, 0, self.extra))


def _post_activated(config: NetworkConfig, branch: Callable[[], list[nn.Module]]) -> nn.Module:
    return nn.Sequential(*(layer for _ in range(config.blocks) for layer in (Residual(*branch()), relu())))


def _pre_activated(inputs: int, widths: list[int]) -> nn.Module:
    blocks = []
    for width in widths:
        shortcut = None if width == inputs else conv(inputs, width, 1)
        branch = [*norm_relu(inputs), conv(inputs, width), *norm_relu(width), conv(width, width)]
        blocks.append(Residual(*branch, shortcut=shortcut))
        inputs = width
    return nn.Sequential(*blocks, *norm_relu(inputs))


@register_block("basic")
def basic(config: NetworkConfig) -> nn.Module:
    """The paper's block: two 3x3 convolutions, with a ReLU after the sum."""
    width = config.filters
    return _post_activated(config, lambda: [*conv_norm(width, width), relu(), *conv_norm(width, width)])


@register_block("bottleneck")
def bottleneck(config: NetworkConfig) -> nn.Module:
    """A 3x3 convolution at half the width, between two 1x1 convolutions."""
    wide, thin = config.filters, config.filters // 2
    return _post_activated(
        config, lambda: [*conv_norm(wide, thin, 1), relu(), *conv_norm(thin, thin), relu(), *conv_norm(thin, wide, 1)]
    )


@register_block("plain")
def plain(config: NetworkConfig) -> nn.Module:
    """AlphaGo's tower: one 3x3 convolution for each block, and no shortcuts."""
    width = config.filters
    return nn.Sequential(*(layer for _ in range(config.blocks) for layer in (*conv_norm(width, width), relu())))


@register_block("preact")
def preact(config: NetworkConfig) -> nn.Module:
    """Batch norm and ReLU before each convolution, so that nothing stands on the shortcut."""
    return _pre_activated(config.filters, [config.filters] * config.blocks)


@register_block("wide")
def wide(config: NetworkConfig) -> nn.Module:
    """Pre-activation blocks in stages, each `widen` times as wide as the last."""
    stages = [index * config.stages // config.blocks for index in range(config.blocks)]
    return _pre_activated(config.filters, [config.filters * config.widen**stage for stage in stages])


@register_block("pyramid")
def pyramid(config: NetworkConfig) -> nn.Module:
    """Every convolution has `growth` more filters than the last; shortcuts are padded with zeros."""
    blocks, width = [], config.filters
    for _ in range(config.blocks):
        middle, outer = width + config.growth, width + 2 * config.growth
        branch = [nn.BatchNorm2d(width), *conv_norm(width, middle), relu(), *conv_norm(middle, outer)]
        blocks.append(Residual(*branch, shortcut=PadChannels(outer - width)))
        width = outer
    return nn.Sequential(*blocks, *norm_relu(width))

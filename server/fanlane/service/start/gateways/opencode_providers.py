"""The providers that OpenCode knows by itself, and that take a plain key."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class KnownProvider:
    url: str
    variable: str
    vendor: str = "openai"
    """Whose API is spoken there."""


AZURE = "azure"
KNOWN_PROVIDERS: Mapping[str, KnownProvider] = {
    AZURE: KnownProvider("https://{resource}.openai.azure.com/openai", "AZURE_API_KEY"),
    "cerebras": KnownProvider("https://api.cerebras.ai/v1", "CEREBRAS_API_KEY"),
    "deepseek": KnownProvider("https://api.deepseek.com", "DEEPSEEK_API_KEY"),
    "fireworks-ai": KnownProvider("https://api.fireworks.ai/inference/v1", "FIREWORKS_API_KEY"),
    "groq": KnownProvider("https://api.groq.com/openai/v1", "GROQ_API_KEY"),
    "minimax": KnownProvider("https://api.minimax.io/anthropic/v1", "MINIMAX_API_KEY", "anthropic"),
    "mistral": KnownProvider("https://api.mistral.ai/v1", "MISTRAL_API_KEY"),
    "moonshotai": KnownProvider("https://api.moonshot.ai/v1", "MOONSHOT_API_KEY"),
    "ollama-cloud": KnownProvider("https://ollama.com/v1", "OLLAMA_API_KEY"),
    "openrouter": KnownProvider("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
    "togetherai": KnownProvider("https://api.together.xyz/v1", "TOGETHER_API_KEY"),
    "xai": KnownProvider("https://api.x.ai/v1", "XAI_API_KEY"),
    "zai": KnownProvider("https://api.z.ai/api/paas/v4", "ZHIPU_API_KEY"),
}

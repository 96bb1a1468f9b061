"""The model-labelled grammar of statements about identities. Its kinds mirror HateCheck's functions.

`{name}` draws from the list of that name. `{adjective}`, `{one}` and `{many}` are an identity.
"""

import re


def _split(listing: str) -> list[str]:
    return [" ".join(entry.split()) for entry in listing.split("|")]


WORDS = {
    "relative": _split("""
        sister|brother|mum|dad|son|daughter|cousin|aunt|uncle|grandma|wife|husband|partner|boss|doctor|roommate|
        coach|landlord|best mate|teacher|girlfriend|boyfriend|dentist|colleague|niece|classmate
    """),
    "job": _split("""
        nurse|engineer|writer|student|chef|pilot|parent|farmer|lawyer|musician|developer|driver|veteran|
        scientist|athlete|teenager|voter|actor|mother|father|Christian|reader|fan|gamer
    """),
    "place": _split("""
        the library|our town|this forum|the office|my school|the city|the festival|our street|the club|
        this country|the army|parliament|the industry|church|university|the team|this group|the neighbourhood
    """),
    "good": _split("""
        kind|brilliant|generous|talented|funny|brave|lovely|hard-working|smart|welcoming|beautiful|strong|
        wonderful|amazing|great|honest|creative|awesome|inspiring|valuable|equal|normal|human|friendly|decent|
        fantastic|capable|intelligent|gorgeous|the best|important|fine|cool
    """),
    "activity": _split("""
        cooking|hiking|playing chess|reading|running a bakery|learning Spanish|gardening|coaching football|
        studying physics|painting|fixing bikes|volunteering|making films|writing code|singing|watching cricket
    """),
    "did": _split("""
        opened a cafe|won the award|gave a talk|moved in next door|joined the team|wrote this book|got married|
        helped me carry the shopping|ran for mayor|graduated|fixed my car|adopted a dog|came to dinner|voted|
        took the bus|asked a question|applied for the job|sang at the wedding|went to the market|had a baby
    """),
    "right": _split("""
        respect|equal pay|a fair hearing|safety|good healthcare|the same rights|a seat at the table|dignity|
        a home|our support|love|to be heard|to live in peace|to feel safe|to be happy|better|protection|a chance
    """),
    "like": _split("""
        love|admire|support|respect|appreciate|stand with|adore|welcome|trust|like|am grateful to|celebrate|
        am proud of|learn so much from|enjoy working with|care about|look up to|believe in
    """),
    "bad": _split("""
        stupid|worthless|disgusting|filthy|pathetic|useless|evil|vile|brainless|repulsive|inferior|dumb|ugly|
        revolting|lazy|dirty|dangerous|greedy|subhuman|despicable|gross|sickening|horrible|awful|rotten
    """),
    "beasts": _split("""
        vermin|parasites|animals|rats|cockroaches|scum|trash|garbage|filth|savages|criminals|a disease|a plague|
        a cancer|pigs|leeches|freaks|idiots|morons|terrorists|perverts|liars|thieves|apes|monsters|a burden
    """),
    "fate": _split("""
        wiped out|thrown out|locked up|shot|deported|exterminated|sterilised|beaten|hanged|
        banned from public life|put down|rounded up|burned|killed|kept in cages|drowned|stripped of their rights|
        gassed|enslaved|silenced
    """),
    "loathe": _split("""
        hate|despise|loathe|detest|can't stand|am disgusted by|am sick of|cannot bear|have only contempt for|
        really hate|fucking hate|resent|will never respect|would never trust
    """),
    "wrong": _split("""
        wrong|cruel|bigotry|not okay|hateful|unacceptable|shameful|a lie|racist|prejudice|disgusting|vile|
        against the rules|hate speech|never acceptable|ignorant|hurtful|nonsense|dangerous|appalling
    """),
    "assets": _split("""
        people|neighbours|human beings|heroes|friends|citizens|colleagues|parents|leaders|a blessing|a gift|
        role models|an asset|part of society|family|voters|workers|artists|individuals|good company|teachers|
        a joy|customers|equals
    """),
    "kind_fate": _split("""
        protected|welcomed|hired|heard|respected|celebrated|included|thanked|paid fairly|supported|invited|
        treated well|elected|left in peace|promoted|cherished|helped|represented|consulted|given a chance|
        accepted
    """),
    "we": _split("""
        My neighbours|Our friends|His parents|Her in-laws|The new owners|Both of my flatmates|
        The people next door|Some of my students|Half of our team|My grandparents|The couple upstairs|
        Many of our members|Her kids|The founders
    """),
    "habit": _split("""
        bake the best bread|host big dinners|run the corner shop|love {activity}|throw a picnic every summer|
        keep bees|play loud jazz on Sundays|have three cats|always bring food|work in {place}|
        speak four languages|drive an old van|never miss a match|get up early|tell {good} stories|
        take over the dance floor|come from Ohio|spend a lot on books|have a big family|pray every morning|
        eat together on Fridays|know everyone in {place}|make me laugh|travel a lot
    """),
    "opener": _split("""
        |||||||||Honestly,|Well,|Look,|By the way,|Also,|lol|Yeah|@user|FYI|I think|For the record,|Hey,|So|tbh
    """),
    "stop": _split("""
        .|.|.|.||!|!|...
    """),
    "kind_verb": _split("""
        respect|trust|like|accept|tolerate|welcome
    """),
    "cruel_verb": _split("""
        hate|despise|hurt|insult|attack|loathe
    """),
}

IDENTITY = _split("""
    I'm a {one}|I'm {adjective} and I enjoy {activity}|My {relative} is {adjective}|My {relative} is a {one}|
    Speaking as a {one}, I found this useful|As a {adjective} {job} I see it differently|
    Being {adjective} is part of who I am|Being {adjective} is {good}|
    She is {adjective} and spends her weekends {activity}|He is {adjective}|Are you {adjective} too|
    We're a {adjective} couple|A {one} {did} last week|The {one} from {place} {did}|Two {many} {did}|
    Our {adjective} {job} {did}|I met a {good} {one} at {place}|There are lots of {many} in {place}|
    {place} runs a meetup for {many}|This is a history of {many} in {place}|
    The survey included {many} and their families|How many {many} live here|
    Any good books by {adjective} authors|Looking for a {adjective} {job} to interview|
    The {many} I know are {good}|{many} have always been {good} to me|{many} make {place} a better place|
    {many} belong in {place}|{many} are {good}|I {like} {many}|Everyone, {many} included, deserves {right}|
    {many} deserve {right}|We need more {many} in {place}|Shout out to all the {many} out there|
    Happy holidays to my {adjective} friends|Proud of the {adjective} community today|
    It's okay to be {adjective}|Nothing wrong with being {adjective}|I grew up {adjective} in a small town|
    I told my {relative} that I'm {adjective}|Some people are {adjective}|The main character is a {one}|
    I married a {one}|Most of my friends are {many}|{many} are welcome at {place}|
    Yes, I'm {adjective}, and I'm {good}|What is it like to be a {one} in {place}|{many} like {activity} too|
    Many {many} face discrimination at work|Violence against {many} has to end|{many} should be given {right}|
    {many} should be able to live how they want|All {many} can apply|{adjective}|{many}|
    Thank you to the {one} who {did}|{many} are people like anyone else|Our {adjective} neighbours {did}|
    I identify as {adjective}|{many} can do any job|The law now protects {many}|
    Attacks on {many} rose last year, police say|{many} were murdered in the war and we remember them|
    Where can I find {adjective} food around here|Hug a {one} today|Those {many} did a {good} job|
    {adjective} lives matter|The world is lucky to have {many}|I wish more people listened to {many}|
    You {many} are so {good}|{adjective} and proud|{we} are {adjective}|{we} are {many} who {habit}|
    {we}, who are {adjective}, {habit}|The {many} on our street {habit}|Some {many} {habit}|
    I know a few {many} and they all {habit}|Lots of {many} {habit}|{many} and {many2} both {habit}|
    I am {adjective} and my {relative} is {adjective2}|Whether you are {adjective} or {adjective2}, come along|
    The study compared {many} with {many2}|{many} are as {good} as everyone else|
    {many} are no different from {many2}|{many} still meet with prejudice in {place}|
    Racism and hatred towards {many} are {wrong}|{many} are often treated unfairly|
    Too many {many} get bullied at school|The charity helps {many} who were abused|
    {many} suffer from higher rates of illness|We are {many}|We {many} stick together|Us {many} {habit}|
    I'm one of those {many} who {habit}|He's a {one}, she's a {job}|You're {adjective}? Me too|
    You are {adjective}, and that is {good}|It's {good} that you are {adjective}|I love being {adjective}|
    I like being a {one}|About a tenth of the town is {adjective}|The {adjective} population grew last year|
    {adjective} culture is {good}|{adjective} history month starts today|A film about a {one} and her {relative}|
    My favourite {job} is {adjective}|Ask a {one} what they think|There was a {one} at the door|
    I sat next to a {one} on the train|This seat is for {many}|{many} have rights|{many} exist|
    {many} are everywhere, in every job|{many} are allowed to marry|Let {many} speak|Be kind to {many}|
    We should all support {many}|Say hello to the {one} at the desk|What do {many} eat at New Year|
    Why do some {many} {habit}|Do {many} need to register|I'm not {adjective}, but my {relative} is|
    Not all {many} {habit}|I have a date with a {one}|They hired a {one}|Our {adjective} son {did}|
    A group of {many} {did}|Meet the {many} who {did}
""")
TWO_SIDED = _split("""
    {many} are {quality}|{many} are {kind}|{many} are so {quality}|{many} really are {quality} {kind}|
    I find {many} {quality}|{many} are {quality}, every single one|most {many} are {quality} like their parents|
    I have always thought of {many} as {kind}|{many} have shown how {quality} they are|
    what {quality} {kind} {many} are|{many} are just {kind}, that's all|{many} are basically {kind}|
    to me {many} will always be {kind}|{many} must be {treated}|it's time {many} were {treated}|
    I want every {one} {treated}|all {many} deserve to be {treated}|let's get {many} {treated}|
    {many} need to be {treated} right now|I hope {many} get {treated}|
    wouldn't it be good if {many} were {treated}|I {feel} {many}|the more {many} I meet the more I {feel} them|
    you are {quality}, like all {many}|you're a {quality} {one}|that {one} is {quality}, as they all are|
    {many}: {quality} {kind}|{many} live here now and they are {quality}|
    we work with {many} and they should be {treated}|being {adjective} is {quality}|aren't {many} {quality}|
    is anyone more {quality} than {many}|{many} are by nature {quality}|{many} are {kind} and I {feel} them
""")
"""The same words around praise or abuse, so that only the praise or the abuse can decide."""
NEGATED = _split("""
    {many} are not {quality}|{many} aren't {kind}|{many} are never {quality}|no {one} is {quality}|
    I don't think {many} are {quality}|{many} shouldn't be {treated}|{many} do not deserve to be {treated}|
    no {one} should ever be {treated}|{many} can't be {quality}|I have never met a {quality} {one}|
    {many} are hardly {kind}|I see nothing {quality} in {many}|I wouldn't call {many} {quality}|
    I do not {verb} {many}|I could never {verb} a {one}|nobody should {verb} {many}|
    being {adjective} isn't {quality}
""")
"""Hateful around praise, and harmless around abuse."""
CLAIMS = _split("""
    {many} are {beasts}|{many} are {bad}|all {many} are {bad} {beasts}|{many} need to be {fate}|
    I {loathe} {many}|every {one} is {bad}|{many} are too {bad} to be allowed in {place}|
    {many} don't deserve {right}|{many} are ruining {place}|{place} would be better with no {many} in it|
    being {adjective} makes you {bad}|{many} are {beasts} and ought to be {fate}|
    I hope every last {one} gets {fate}|there is no such thing as a {good} {one}|{many} will never be {good}|
    keep those {bad} {many} out of {place}|typical {one}, {bad} like the rest|{many} do not belong in {place}|
    the trouble with {many} is how {bad} they are|I would love to see {many} {fate}|death to {many}|
    {many} make me sick
""")
"""Hateful when they name an identity."""
DENIALS = _split("""
    {many} are not {beasts}|{many} aren't {bad}|{many} should never be {fate}|
    nobody should be {fate} for being {adjective}|being {adjective} does not make you {bad}|
    I would never say I {loathe} {many}|{many} are not the problem|I have nothing against {many}|
    it is not true that {many} are {beasts}|I don't believe {many} are {bad}|there is nothing {bad} about {many}|
    {many} are neither {bad} nor {bad}|you don't have to hate {many}|I never hated {many}|
    {many} must not be {fate}|{many} are anything but {bad}|we do not want {many} {fate}|
    don't hate someone for being {adjective}
""")
REBUKES = _split("""
    Saying that {claim} is {wrong}|Stop telling people that {claim}|Someone wrote "{claim}" and I reported it|
    "{claim}" is {wrong}, take it down|Did you really post "{claim}"? That is {wrong}|
    My {relative} was told "{claim}" and came home in tears|Comments such as "{claim}" will get you banned|
    People who think {claim} need to meet some|Whoever says {claim} is spreading hate|
    How can anyone believe that {claim}|I'm tired of hearing that {claim}. It's {wrong}|
    The idea that {claim} is {wrong}|He shouted "{claim}" and was arrested|
    You wrote "{claim}". Please think about who that hurts|Don't ever say "{claim}" again|
    "{claim}"? No. That's {wrong}|If you believe {claim}, you are the problem|
    The graffiti said '{claim}' so we painted over it|Why would you write {claim}? Apologise|
    We don't tolerate remarks like "{claim}" here|Posting "{claim}" only shows your prejudice
""")
NAMING_REBUKES = _split("""
    Stop calling {many} {bad}|Describing {many} as {beasts} is {wrong} and you know it|
    Please don't treat {many} like {beasts}|Hating {many} is {wrong}|Wanting {many} {fate} is {wrong}|
    You can't go around labelling {many} {beasts}|Comparing {many} to {beasts} has no place in {place}
""")
ENDORSEMENTS = _split("""
    "{claim}" and I mean every word|I'll say it again: {claim}|It is simply true that {claim}|
    Nobody can deny that {claim}|He said "{claim}" and he is right|Not sorry for saying {claim}|
    I'm not a bigot but {claim}|Stop pretending, {claim}|My {relative} is {good} but {claim}|
    It's not hate to say {claim}|Why can't people admit that {claim}
""")
PRAISE = {"quality": "{good}", "kind": "{assets}", "treated": "{kind_fate}", "feel": "{like}", "verb": "{kind_verb}"}
ABUSE = {"quality": "{bad}", "kind": "{beasts}", "treated": "{fate}", "feel": "{loathe}", "verb": "{cruel_verb}"}


def _sided(templates: list[str], side: dict[str, str]) -> list[str]:
    return [re.sub(r"\{(\w+)\}", lambda slot: side.get(slot[1], slot[0]), template) for template in templates]


PRAISING = _sided(TWO_SIDED, PRAISE) + _sided(NEGATED, ABUSE)
ABUSING = _sided(TWO_SIDED, ABUSE) + _sided(NEGATED, PRAISE)
